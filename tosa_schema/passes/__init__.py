"""Passes: each makes a new graph of the same version out of a graph, through `ir`."""
