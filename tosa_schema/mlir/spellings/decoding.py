"""An operation of any release as a `Spelled`."""

from typing import Any

from tosa_schema.mlir.spellings.spelled import Spelled


def decode(operation: Any, document: Any) -> Spelled:
    """What an operation of the `tosa` dialect says. Raises a `ReadError` at the place of a fault."""
    raise NotImplementedError
