"""Running graphs in numpy."""

from tosa_schema.executor.execution import run
from tosa_schema.executor.sampling import random_inputs

__all__ = ["random_inputs", "run"]
