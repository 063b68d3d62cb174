"""A model in another language: rules, SQL, programs, and the explanation of one row."""
