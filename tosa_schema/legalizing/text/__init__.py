"""Legalizing MLIR text, in which only the operators that change are written anew."""
