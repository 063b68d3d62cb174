"""Everything that paints through matplotlib. None of it changes matplotlib's global state."""
