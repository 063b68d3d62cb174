"""Where cards go, and how ribbons run between them."""
