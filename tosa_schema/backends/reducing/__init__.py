"""`reduce`: shrinking a test while a back end fails on it in the same way.

A step proposes a graph with inputs, and the `Reducer` keeps it if the back end fails as it first
did. `make_case` validates and runs each proposal first, so a step may propose freely.

The steps repeat until none gains:

- Operators: the shortest beginning, then the fewest operators that lead to its last, then dropping
  those between. A cut becomes an input, or a constant if constants alone gave its values.
- Branches: a branch or a loop's body alone, on the values of its first call.
- Outputs: dropping each.
- Shapes: cropping around the element that is furthest off. A size that matters is bisected.
- Values: ones, and then seeded random numbers, for weights, inputs and variables; plain zero
  points, scales and tables.
"""
