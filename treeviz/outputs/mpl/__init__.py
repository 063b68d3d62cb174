"""Everything that paints through matplotlib. None of it leaves a setting changed."""
