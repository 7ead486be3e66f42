"""Branches that see nothing of their callers, and so receive all that they use."""

from collections.abc import Hashable
from functools import partial

from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import Links, drop_unused
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.rewrites.captures import Captures, captured_by, captures, free_names
from tosa_schema.migrations.rewrites.control_flow import callers_first
from tosa_schema.migrations.rewrites.shared_branches import copy_for_each_use
from tosa_schema.migrations.rewrites.variables import (
    keeping_initial_values,
    undeclare_idle_variables,
)
from tosa_schema.text import quoted


def copy_captured_constants(draft: Draft, *types: str) -> None:
    """Give each branch its own copy of the constants, of these types or all, that it captures."""
    if len(draft.blocks) < 2:
        return
    links = Links(draft)
    copies: dict[tuple[DraftBlock, DraftTensor], str] = {}
    for op in draft.operators():
        for index, name in enumerate(op.inputs):
            tensor = op.block.tensor(name)
            wanted = tensor.type in types or not types
            if name in op.block.declared or not (wanted and links.is_constant(tensor)):
                continue
            if (op.block, tensor) not in copies:
                draft.reserve(len(data := tensor.data or b""))
                constant = links.producers[tensor][0].copy(op.block)
                constant.outputs = [
                    Emitter(draft, op).declare(name, tensor.type, tensor.dims, data)
                ]
                op.precede_with(constant)
                copies[op.block, tensor] = constant.outputs[0]
                draft.note("a constant that a branch took from its caller was copied into it")
            op.inputs[index] = copies[op.block, tensor]
    drop_unused(draft, [tensor for _, tensor in copies])


def pass_captures(draft: Draft) -> None:
    """Hand each branch, as inputs, the tensors that it takes from its callers."""
    if not free_names(draft):
        return
    copy_for_each_use(draft, partial(_interface, captures(draft)))
    draft.aliases = []
    with keeping_initial_values(draft):
        _extend_calls(draft)
        undeclare_idle_variables(draft)


def _extend_calls(draft: Draft) -> None:
    captured = captures(draft)
    served: set[DraftBlock] = set()
    for block in callers_first(draft):
        for op in block.operators:
            if not (tensors := [block.tensor(name) for name in captured_by(op, captured)]):
                continue
            for tensor in tensors:
                _pass(draft, op, tensor)
            for role, branch in op.branches.items():
                if branch and branch not in served:
                    served.add(branch)
                    _receive(draft, branch, role, tensors, set(captured.get(branch, ())))


def _interface(captured: Captures, op: DraftOperator, role: str, _: DraftBlock) -> Hashable:
    """What a call adds to a branch: all that either branch captures, as outputs too in a body."""
    tensors = map(op.block.tensor, captured_by(op, captured))
    added = tuple((t.name, t.type, t.dims, *t.extra.values()) for t in tensors)
    return (added, role == "body") if added else None


def _pass(draft: Draft, op: DraftOperator, tensor: DraftTensor) -> None:
    if tensor.type == "SHAPE":
        draft.refuse(op, f"a branch that uses the shape {quoted(tensor.name)} of its caller")
    elif not tensor.is_variable:
        op.inputs.append(tensor.name or "")
        if op.kind == "WHILE_LOOP":
            op.outputs.append(Emitter(draft, op).declare_like("carried", tensor))
        draft.note("a tensor that a branch took from its caller is now passed to it")


def _receive(
    draft: Draft, branch: DraftBlock, role: str, tensors: list[DraftTensor], own_captures: set[str]
) -> None:
    for tensor in tensors:
        name = tensor.name or ""
        if not tensor.is_variable:
            local = tensor.copy(name := draft.fresh_name(name) if name in branch.declared else name)
            local.data = None
            branch.declare(local)
            branch.inputs.append(name)
            if role == "body":
                branch.outputs.append(name)
        elif name in own_captures:  # a write without a declaration is a fault, which stays
            # It is the same variable wherever it is declared.
            draft.reserve(len(tensor.data or b""))
            branch.declare(tensor.copy(name))
