"""Equalities between patterns of operators, and what a pattern tells of its values."""
