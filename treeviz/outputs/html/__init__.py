"""Web pages: the viewer, its frame for notebooks, and the report."""
