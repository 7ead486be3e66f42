"""Running graphs in numpy.

Against `memory_bytes`, a run counts its inputs, its variables, each tensor until its last use, an
upper bound on the working space of the current operator, and the copies that it returns.

Several COND_IFs or WHILE_LOOPs may name the same branch. A run may enter each such operator once,
and once more for each iteration. It gets 100 spare entries per iteration too, and all further ones
count against `loop_iterations`.
"""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["random_inputs", "run"]

if TYPE_CHECKING:
    from tosa_schema.executor.execution import run
    from tosa_schema.executor.sampling import random_inputs
else:
    __getattr__, __dir__ = exports(__name__, {"execution": "run", "sampling": "random_inputs"})
