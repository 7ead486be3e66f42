"""Moved to `suites.tensor_files`."""

from tosa_schema.suites.tensor_files import load_inputs

__all__ = ["load_inputs"]
