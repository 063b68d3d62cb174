"""Fonts, shaping, measuring and wrapping."""
