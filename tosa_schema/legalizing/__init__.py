"""`legalize`: small passes that make a graph fit a target, and their driver.

A `Step` is a pass on the `Editor` with the codes of the errors that it may mend; `table` lists
them. `search` takes the first that applies, has `verify` prove it if it is exact, validates, and
starts again. `survey` runs the same search as a dry run, to tell which errors would go. `text`
matches the result against the function's MLIR, writes the operators that differ, and checks what it
reads back.
"""
