"""Checking what was read from a live model against that model's own answers."""
