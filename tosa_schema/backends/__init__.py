"""Back ends under test: running one, judging it, and shrinking what it fails on.

`backend` runs a command, through `process`, or a function. `verdicts` has the judge of `suites`
hold its results to ours; `test`, `reduce` and `fuzz` all go by that. `cases` saves a test.
"""
