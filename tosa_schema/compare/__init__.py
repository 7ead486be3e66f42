"""Comparing two graphs: `verify` proves or tests that they agree, and `diff` lists what differs.

`lowering` turns each graph into terms: plain data flow with keys. If the keys of the outputs
differ, `restating` applies the rules of `rules.table` to both, from the inputs on. `definedness`
then checks that the second graph can fail only where the first does. `alignment` finds the parts in
which the keys still differ: `proof` has `local_tests` run them, and `differences` reports them.
"""
