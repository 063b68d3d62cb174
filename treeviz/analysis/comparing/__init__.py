"""Two models side by side: where their trees part, and where their answers do."""
