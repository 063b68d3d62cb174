"""A model in another language: rules, SQL, Python, and the explanation of one row."""
