"""Where the specification's sources define each operator."""

from tosa_schema.ops.declaration import Operator
from tosa_schema.ops.registry import exists

_SOURCES = "https://github.com/arm/tosa-specification"
# 1.1 has no tag yet, so two commits stand for it: before and after it dropped `block_size`.
_EARLY_DRAFT = "72357bc75b6fa8f0fe89fda02160ed88da787d44"
_DRAFT = "cd5acdd00c4101c2d8a45c3398abc881fdb9a1c6"


def specification_link(op: Operator) -> str:
    """The operator's section in 1.0, or else in the newest version that has it."""
    if op.pull_request:
        return f"{_SOURCES}/pull/{op.pull_request}"
    if exists(op.name, "1.0"):
        revision = "v1.0.2"
    elif exists(op.name, "1.1"):
        revision = _EARLY_DRAFT if "block_size" in op.columns else _DRAFT
    else:
        revision = f"v{op.until}.0"
    return f"{_SOURCES}/blob/{revision}/chapters/{op.chapter}.adoc#{op.name.lower()}"
