"""`reduce`: shrinking a test while a back end fails on it in the same way.

A step proposes a graph with inputs, and the `Reducer` keeps it if the back end fails as it first
did. `make_case` validates and runs each proposal first, so a step may propose freely.
"""
