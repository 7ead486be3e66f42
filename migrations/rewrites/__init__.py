"""The larger rewrites, which the steps name."""
