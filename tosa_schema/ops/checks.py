"""Checking one node against the declaration of its operator."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import cast, get_args

from tosa_schema.ops.declaration import Call, Code, Fault, Operator, Rule, UnknownError
from tosa_schema.ops.rules import (
    OUTPUT_SHAPE_MISMATCH,
    WRONG_INPUT_TYPE,
    WRONG_OUTPUT_TYPE,
    WRONG_PARAMETER_LENGTH,
    WRONG_RANK,
)
from tosa_schema.ops.tables import attribute_names, unset_fields
from tosa_schema.ops.type_matching import (
    UNKNOWN_BLOCK_SIZE,
    WRONG_ACCUMULATOR_TYPE,
    WRONG_BIAS_TYPE,
    code_for,
    match_types,
)
from tosa_schema.spec.signatures import Element, Mode, Parameter, own_table
from tosa_schema.spec.tensors import MAX_RANK, Shape
from tosa_schema.spec.versions import between, traits
from tosa_schema.text import counted, listed

WRONG_INPUT_LIST = Code(
    "WrongInputList",
    "The operator has more or fewer inputs than it takes in this version.",
    "List exactly the operator's inputs. Shapes are inputs from 0.90, and zero points from 1.0.",
)
WRONG_OUTPUT_LIST = Code(
    "WrongOutputList",
    "The operator has more or fewer outputs than it gives.",
    "List exactly the operator's outputs.",
)
MISSING_ATTRIBUTE_TABLE = Code(
    "MissingAttributeTable",
    "The operator lacks the attribute table that holds its parameters.",
    "Write the table, even if every field has its default.",
)
WRONG_ATTRIBUTE_TABLE = Code(
    "WrongAttributeTable",
    "The operator carries the attribute table of another operator.",
    "Write the operator's own table. A file of another version under this stamp also does this.",
)
UNUSUAL_ATTRIBUTE_TABLE = Code(
    "UnusualAttributeTable",
    "An operator without parameters has a table that it does not read, or in 1.0 lacks its own.",
    "Write no table before 1.0, and the operator's empty one in 1.0: some tools abort without it.",
    "warning",
)
UNSET_MODE = Code(
    "UnsetMode",
    "nan_mode, rounding_mode or the mode of RESIZE is UNKNOWN, the default of the file format.",
    "Set it. For nan_mode the usual value is PROPAGATE, on integers too.",
)
OPERAND_SHAPE_MISMATCH = Code(
    "OperandShapeMismatch",
    "Two operands differ in an axis that they share, such as the channels of input and weight.",
    "Check the layout of each operand; a TRANSPOSE may be missing.",
)
_MODES: tuple[Mode, ...] = get_args(Mode)


def _needs_table(op: Operator, version: str) -> bool:
    return not op.table_optional and bool(attribute_names(op.name, version))


def _has_element(op: Operator, version: str) -> bool:
    return not attribute_names(op.name, version).isdisjoint(get_args(Element))


def _has_slot(slot: str) -> Callable[[Operator, str], bool]:
    return lambda op, version: any(slot in column.split() for column in op.columns)


# The codes that follow from a declaration, and the operators and versions where each can arise.
DERIVED_CODES: dict[Code, Callable[[Operator, str], object]] = {
    WRONG_INPUT_LIST: lambda op, v: op.signature(v).inputs or not op.signature(v).more_inputs,
    WRONG_OUTPUT_LIST: lambda op, v: not op.signature(v).more_outputs,
    MISSING_ATTRIBUTE_TABLE: _needs_table,
    WRONG_ATTRIBUTE_TABLE: lambda op, v: op.signature(v).table != "NONE",
    UNUSUAL_ATTRIBUTE_TABLE: lambda op, v: (
        not _needs_table(op, v) if traits(v).own_tables else op.signature(v).table == "NONE"
    ),
    UNSET_MODE: lambda op, v: unset_fields(op.name, v).intersection(_MODES),
    WRONG_INPUT_TYPE: lambda op, v: (
        op.fixed_types or (op.rows and not op.columns[0].startswith("output"))
    ),
    WRONG_OUTPUT_TYPE: lambda op, v: op.rows and op.signature(v).outputs,
    WRONG_BIAS_TYPE: _has_slot("bias"),
    WRONG_ACCUMULATOR_TYPE: _has_slot("acc_type"),
    UNKNOWN_BLOCK_SIZE: _has_slot("block_size"),
    WRONG_RANK: lambda op, v: op.axes or op.ranks or op.signature(v).parameters,
    # From 0.60 an element in an attribute is stored as bytes, which can be too few.
    WRONG_PARAMETER_LENGTH: lambda op, v: (
        op.lengths or op.signature(v).scalars or (between(v, "0.60") and _has_element(op, v))
    ),
    OPERAND_SHAPE_MISMATCH: lambda op, v: len(op.axes.keys() & op.signature(v).operands) > 1,
    OUTPUT_SHAPE_MISMATCH: lambda op, v: op.infer,
}


def check(call: Call) -> list[Fault]:
    """Every independent fault of a call. What is at fault is struck from the call's facts."""
    node, operator = call.node, call.operator
    faults = list(_counts(call))
    if faults:
        call.params.clear()  # no operand is sure to be in its place
        call.shapes.clear()
        return faults
    if node.table != node.signature.table:
        faults += _table(call)
    faults += _attributes(call)
    faults += _types(call)
    faults += _ranks(call)
    faults += _lengths(call)
    for spoiled in apply_rules(operator.rules, call, faults):
        call.params.pop(spoiled, None)
    before = len(faults)
    apply_rules(operator.size_rules, call, faults)
    if operator.infer and not any(fault.code.severity == "error" for fault in faults[before:]):
        faults += _output_shapes(call)
    if operator.requires and not any(fault.code.severity == "error" for fault in faults):
        apply_rules(operator.requires, call, faults)
    return faults


def apply_rules(rules: Iterable[Rule], call: Call, faults: list[Fault]) -> list[Parameter]:
    """Add to `faults`, and return the parameters that they spoil."""
    spoiled: list[Parameter] = []
    for rule in rules:
        try:
            message = rule.check(call)
        except UnknownError:
            continue
        if message:
            faults.append(Fault(rule.code, message))
            spoiled += rule.spoils
    return spoiled


def _counts(call: Call) -> Iterator[Fault]:
    node, signature = call.node, call.node.signature
    for code, noun, found, names, more in (
        (WRONG_INPUT_LIST, "input", len(node.inputs), signature.inputs, signature.more_inputs),
        (WRONG_OUTPUT_LIST, "output", len(node.outputs), signature.outputs, signature.more_outputs),
    ):
        if found < len(names) or (found > len(names) and not more):
            expected = f"{'at least ' if more else ''}{len(names)}"
            spelled = f" ({', '.join(names)})" if len(names) > 1 else ""
            yield Fault(code, f"has {counted(found, noun)}, expected {expected}{spelled}")


def _table(call: Call) -> Iterator[Fault]:
    node, expected = call.node, call.node.signature.table
    if expected == "NONE":
        if node.table != own_table(node.op):  # 0.90 writers leave the table of 0.80 in place
            yield Fault(UNUSUAL_ATTRIBUTE_TABLE, f"has a {node.table}, but takes no attributes")
    elif node.table in call.operator.tolerated_tables:
        yield Fault(UNUSUAL_ATTRIBUTE_TABLE, f"has a {node.table}, expected {expected}")
    elif node.table != "NONE":
        yield Fault(WRONG_ATTRIBUTE_TABLE, f"has a {node.table}, expected {expected}")
    elif _needs_table(call.operator, node.version):
        yield Fault(MISSING_ATTRIBUTE_TABLE, f"has no attribute table, expected {expected}")
    elif traits(node.version).own_tables:
        yield Fault(UNUSUAL_ATTRIBUTE_TABLE, f"has no attribute table, expected {expected}")


def _attributes(call: Call) -> Iterator[Fault]:
    for mode in _MODES:
        if call.params.get(mode) == "UNKNOWN":
            del call.params[mode]
            yield Fault(UNSET_MODE, f"{mode} is UNKNOWN")
    for name in call.node.undecodable:
        yield Fault(WRONG_PARAMETER_LENGTH, f"{name} has too few or too many bytes for one value")


def _types(call: Call) -> list[Fault]:
    faults = list(match_types(call).faults)
    for name, allowed in call.operator.fixed_types.items():
        if (type := call.types.get(name)) and type not in allowed:
            message = f"{name} is {type}, expected {' or '.join(allowed)}"
            faults.append(Fault(code_for(name), message, name))
    for spoiled in call.params.keys() & {fault.operand for fault in faults}:
        del call.params[spoiled]
    return faults


def _ranks(call: Call) -> Iterator[Fault]:
    operator, shapes = call.operator, cast("dict[str, Shape]", call.shapes)
    for name, (least, greatest) in operator.ranks.items():
        if name in shapes and not least <= len(shapes[name]) <= greatest:
            expected = f"{least} or more" if greatest == MAX_RANK else f"{least} to {greatest}"
            yield _wrong_rank(name, shapes[name], expected)
    for name in call.node.signature.parameters:
        if name in shapes and len(shapes[name]) != 1:
            yield _wrong_rank(name, shapes[name], "1")
            del shapes[name]
    seen: dict[str, tuple[str, int]] = {}
    for name, text in operator.axes.items():
        axes = text.split()
        if name not in shapes:
            continue
        if len(shapes[name]) != len(axes):
            yield _wrong_rank(name, shapes[name], f"{len(axes)}: {listed(axes)}")
            del shapes[name]
        elif name in call.node.operands:
            for axis, size in zip(axes, shapes[name], strict=True):
                other, other_size = seen.setdefault(axis, (name, size))
                if size != other_size:
                    message = (
                        f"{axis} is {size} in {name} {listed(shapes[name])} as {listed(axes)}, "
                        f"but {other_size} in {other} {listed(shapes[other])}"
                    )
                    yield Fault(OPERAND_SHAPE_MISMATCH, message, name)


def _wrong_rank(name: str, shape: Shape, expected: str) -> Fault:
    message = f"{name} {listed(shape)} has rank {len(shape)}, expected {expected}"
    return Fault(WRONG_RANK, message, name)


def _lengths(call: Call) -> Iterator[Fault]:
    signature = call.node.signature
    scalars = [(name, 1) for name in signature.parameters if name in signature.scalars]
    for name, length in [*scalars, *call.operator.lengths.items()]:
        try:
            found, expected = call.length(name), length(call) if callable(length) else length
        except UnknownError:
            call.params.pop(name, None)  # no rule may rely on a length that was not checked
            continue
        if found != expected:
            call.params.pop(name, None)
            message = f"{name} has {counted(found, 'value')}, expected {expected}"
            yield Fault(WRONG_PARAMETER_LENGTH, message, name)


def _output_shapes(call: Call) -> list[Fault]:
    """The net under the size rules: no output passes with a shape other than the inferred one."""
    faults = []
    with suppress(UnknownError):
        for name, expected in zip(call.node.signature.outputs, call.output_shapes(), strict=True):
            if (declared := call.shapes[name]) != expected and not call.operator.stretches:
                message = f"{name} is declared {listed(declared)}, expected {listed(expected)}"
                faults.append(Fault(OUTPUT_SHAPE_MISMATCH, message, name))
    return faults
