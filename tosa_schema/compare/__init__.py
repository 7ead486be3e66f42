"""Comparing two graphs: `verify` proves or tests that they agree, and `diff` lists what differs.

`terms` turns each graph into plain data flow with keys, and `alignment` finds the parts in which
the keys differ. `differences` reports those parts; `verification` has `local_tests` run them.
"""
