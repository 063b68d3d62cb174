"""Plots on matplotlib Axes: boundaries, steps, surfaces and diagnostics."""
