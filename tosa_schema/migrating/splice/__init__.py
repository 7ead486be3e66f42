"""Migrates MLIR text by editing it, so that what needs no change stays byte for byte."""
