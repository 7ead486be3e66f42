"""Sums that the specification lets an implementation round to FP16 after every term.

The executor adds up in FP32 throughout, which is allowed too, and hides the loss from every run.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from tosa_schema.executor.execution import compute_step
from tosa_schema.executor.plan import PlannedNode
from tosa_schema.ir import Node
from tosa_schema.ops.registry import declaration
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.spec.tensors import Array


def is_narrow_sum(node: Node) -> bool:
    if declaration(node.op).dot_product is None:
        return False
    return bool(node.parameters.get("acc_type", node.outputs[0].type) == "FP16")


def count_narrow_sums(nodes: Iterable[Node | None]) -> int:
    return sum(is_narrow_sum(node) for node in nodes if node)


def compute_term_by_term(step: PlannedNode, inputs: list[Array]) -> list[Array]:
    """`compute_step`, but a narrow MATMUL or REDUCE_SUM adds up as its pseudocode does."""
    node = step.node
    terms = _TERMS.get(node.op) if is_narrow_sum(node) else None
    if terms is None or any(value.block_shape for value in node.inputs):
        return compute_step(step, inputs)
    total = np.zeros(node.outputs[0].shape, np.float16)
    for term in terms(node, inputs):
        total += term
    return [total.astype(dtype_of(node.outputs[0].type))]


def _slices(node: Node, inputs: list[Array]) -> Iterator[Array]:
    axis = node.parameters.get("axis", 0)
    return (np.expand_dims(term, axis) for term in np.moveaxis(inputs[0], axis, 0))


def _products(_: Node, inputs: list[Array]) -> Iterator[Array]:
    a, b = (array.astype(np.float16) for array in inputs[:2])
    return (a[..., at, None] * b[..., at, None, :] for at in range(a.shape[-1]))


_TERMS = {"REDUCE_SUM": _slices, "MATMUL": _products}
