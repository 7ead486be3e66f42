"""Folders of Arm's tests: running them, and carrying them to another version."""
