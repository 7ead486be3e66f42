"""Tensors as real numbers, bounds on their errors, and samples of them."""
