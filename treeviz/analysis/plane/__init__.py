"""A model seen along one or two features: regions, slices and the rows on them."""
