"""The operators: for each, its types, rules, shape inference and kernel in one declaration.

`declaration` has the vocabulary, `registry` the list, and `checks` applies a declaration to a node.
The names that a declaration may use are in `spec.signatures`.
This package is internal.
"""
