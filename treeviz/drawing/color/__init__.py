"""Themes, and the colour of each prediction."""
