"""Running graphs in numpy."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["random_inputs", "run"]

if TYPE_CHECKING:
    from tosa_schema.executor.execution import run
    from tosa_schema.executor.sampling import random_inputs
else:
    __getattr__, __dir__ = exports(__name__, {"execution": "run", "sampling": "random_inputs"})
