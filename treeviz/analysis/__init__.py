"""What can be worked out from a model and data, before anything is worded or drawn."""
