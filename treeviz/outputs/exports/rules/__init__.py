"""One rule for each leaf, and the table that holds them."""
