"""The operators: for each, its types, rules, shape inference and kernel in one declaration.

`declaration` has the vocabulary, `registry` the list, and `checks` applies a declaration to a node.
The names that a declaration may use are in `spec.signatures`.
This package is internal.

Each function of a declaration gets a `Call`, which has the node's `params`, `types` and `shapes` by
name. A fact that a faulty graph does not give raises `UnknownError`, which skips that rule. A
misspelt name is an error. `evaluate` runs a kernel, for the executor and for constant folding
alike.
"""
