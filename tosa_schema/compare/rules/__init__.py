"""Equalities between patterns of operators, and what a pattern tells of its values.

Each rule is written from the specification, and checks every constant, type and parameter that it
depends on. Moves are compared index by index. A POW is worked out for 15 kinds of base and of
exponent. In folding, a float may have a choice on the way, at a tie or in RECIPROCAL, if all
choices lead to one value. The parts of a stored variable must start as those of its initial value,
and always be written together.
"""
