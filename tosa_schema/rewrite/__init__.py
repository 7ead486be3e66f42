"""Changes to a graph that keep its version."""
