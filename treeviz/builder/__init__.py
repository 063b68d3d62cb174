"""Growing trees from a table by ID3, C4.5 and CART. Start reading at ``growth.py``."""
