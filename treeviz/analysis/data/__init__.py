"""Reading rows in batches, and counting them at each node."""
