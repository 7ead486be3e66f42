"""What each operator gives, worked out from the specification's pseudocode.

Never paste a kernel's output here. `cases.py` explains the notation.
"""
