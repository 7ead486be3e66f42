"""Changing a graph that exists, in its own version."""
