"""Running graphs in numpy, and comparing two graphs by running them."""

from tosa_schema.executor.execution import run
from tosa_schema.executor.sampling import random_inputs
from tosa_schema.executor.verification import Verification, verify

__all__ = ["Verification", "random_inputs", "run", "verify"]
