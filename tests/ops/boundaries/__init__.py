"""Each bound of the operators' rules, from both sides. `pairs.py` explains the notation."""
