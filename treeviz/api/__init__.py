"""The public functions: each takes any source, and joins the layers below."""
