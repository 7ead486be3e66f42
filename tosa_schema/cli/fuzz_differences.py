"""The former place of `tosa_schema.fuzzing.differences`."""

from tosa_schema.fuzzing.differences import differences

__all__ = ["differences"]
