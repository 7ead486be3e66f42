"""One operator with new inputs: its own rules, inference and kernel say what it gives.

Nothing here changes the graph. Calls are made on copies of values that have their new shapes, and
the copy of a SHAPE whose entries are known is a constant.
"""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from math import prod

from tosa_schema.errors import UnpredictableError
from tosa_schema.ir import Node, Value
from tosa_schema.ops.call import Call
from tosa_schema.ops.checks import check
from tosa_schema.ops.declaration import Fault
from tosa_schema.ops.evaluate import RequireError, fold_shape
from tosa_schema.ops.facts import UnknownError
from tosa_schema.ops.rules import OUTPUT_SHAPE_MISMATCH
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE
from tosa_schema.sizes.given_shapes import LARGEST_SIZE, changes_size
from tosa_schema.spec.tensors import MAX_RANK, Array, Shape, resolve_shape
from tosa_schema.text import counted, listed, quoted
from tosa_schema.validator.catalogue import find_code
from tosa_schema.validator.unknown_sizes import INVALID_DIMENSION, OPEN_PARAMETERS, is_open


class ShapeError(Exception):
    """The operator cannot take its inputs. Its caller knows where it is."""

    def __init__(self, *faults: Fault) -> None:
        self.faults = faults


def resized(value: Value, shape: Shape | None) -> Value:
    result = copy(value)
    result.set_shape(shape or ())
    result.has_shape = shape is not None
    return result


def _with_outputs(call: Call, shapes: Sequence[Shape | None]) -> Call:
    return call.restated(outputs=list(map(resized, call.node.outputs, shapes)))


def require_sound(call: Call) -> Call:
    """The call, unless it breaks a rule of its operator."""
    if faults := [fault for fault in check(call) if fault.code.severity == "error"]:
        raise ShapeError(*faults)
    return call


def resolved(call: Call, computed: Array | None = None) -> dict[str, Shape]:
    """The parameter with a size for each -1: the rest for a RESHAPE, to the end for a SLICE.

    `computed` marks the entries that arithmetic gave. There a -1 is a size that went wrong.
    """
    name = OPEN_PARAMETERS.get(call.node.op)
    if name is None or not call.node.inputs or len(stated := call.params.get(name, ())) > MAX_RANK:
        return {}
    source = call.node.inputs[0].shape
    axes = [
        axis
        for axis, size in enumerate(stated)
        if size == UNKNOWN_IN_FILE and (computed is None or not computed.flat[axis])
    ]
    sizes = list(stated)
    if name == "size":
        if len(start := call.params.get("start", ())) == len(stated) == len(source):
            for axis in axes:
                sizes[axis] = source[axis] - start[axis]
    elif len(axes) > 1:
        message = f"shape {listed(stated)} holds -1 more than once"
        raise ShapeError(Fault(find_code("ReshapeOutputSizeMultiInference"), message))
    elif axes and sum(size < 1 for size in stated) == 1:
        if (solved := resolve_shape(stated, prod(source))) is None:
            message = (
                f"the input {listed(source)} has {counted(prod(source), 'element')}, which is no "
                f"multiple of {-prod(stated)}, as the shape {listed(stated)} needs"
            )
            raise ShapeError(Fault(find_code("ReshapeOutputSizeNonInteger"), message))
        return {name: solved}
    return {name: tuple(sizes)} if axes else {}


def inferred_shapes(call: Call) -> list[Shape] | None:
    """The outputs' shapes, if the inputs tell them. Raises for a fault that no shape would mend."""
    require_sound(_with_outputs(call, [None] * len(call.node.outputs)))
    with suppress(UnknownError):
        return list(map(tuple, call.output_shapes()))
    return None if call.node.outputs else []


def sized(call: Call, old: Node, *, resizing: bool) -> Call:
    """The call with its outputs' shapes, which it is sound with.

    The sizes that the file declares hold, unless the caller is `resizing` a static graph.
    """
    shapes = inferred_shapes(call)
    if shapes is None:
        return _as_declared(call, old)
    if call.operator.stretches:
        shapes = [_stretched(shapes[0], old)]
    for shape in shapes:
        _check_range(call, shape)
    if "output_shape" in call.params:  # it only repeats what the other parameters give
        call = call.restated(parameters={"output_shape": shapes[0]})
    result = require_sound(_with_outputs(call, shapes))
    for value, shape in zip(old.outputs, shapes, strict=True):
        if changes_size(value, shape) and (not resizing or value.type == "SHAPE"):
            message = f"these inputs give {listed(shape)}, but it is declared {value.describe()}"
            raise ShapeError(
                Fault(OUTPUT_SHAPE_MISMATCH, message + _arithmetic(call, shape, value))
            )
    return result


def _as_declared(call: Call, old: Node) -> Call:
    """The call with the file's output shapes, for CUSTOM or a parameter known only at run time."""
    first = call.node.inputs[0].shape if call.node.inputs else ()
    shapes = [first if is_open(value) else value.shape for value in old.outputs]
    # Inputs of unequal ranks show beside any output.
    if not call.unbound:
        require_sound(_with_outputs(call, shapes))
    changed = any(map(changes_size, old.inputs, (value.shape for value in call.node.inputs)))
    if changed or any(map(is_open, old.outputs)):
        unbound = " and ".join(call.unbound)
        why = f"its {unbound} is no constant" if unbound else "only its kernel knows it"
        raise ShapeError(Fault(INVALID_DIMENSION, f"the output's shape cannot be inferred: {why}"))
    return _with_outputs(call, shapes)


def _stretched(shape: Shape, old: Node) -> Shape:
    """An output that was larger than all its inputs stays so."""
    declared = old.outputs[0].shape
    if any(len(value.shape) != len(shape) for value in old.inputs + old.outputs):
        return shape
    return tuple(
        was if size == 1 < was and all(value.shape[axis] != was for value in old.inputs) else size
        for axis, (size, was) in enumerate(zip(shape, declared, strict=True))
    )


def _check_range(call: Call, shape: Shape) -> None:
    is_empty_shape = shape == (0,) and call.node.outputs[0].type == "SHAPE"
    if not is_empty_shape and not all(1 <= size <= LARGEST_SIZE for size in shape):
        nearest = resized(call.node.outputs[0], tuple(min(max(n, 1), LARGEST_SIZE) for n in shape))
        message = f"the output would be {listed(shape)}, but a size is from 1 to {LARGEST_SIZE}"
        raise ShapeError(Fault(INVALID_DIMENSION, message + _arithmetic(call, shape, nearest)))


def _arithmetic(call: Call, shape: Shape, other: Value) -> str:
    """How the operator comes to `shape`, as its rules spell it out for an output that differs."""
    if len(other.shape) != len(shape):
        return ""
    wrong = tuple(a if b == UNKNOWN_IN_FILE else b for a, b in zip(shape, other.shape, strict=True))
    call = _with_outputs(call, [wrong] * len(call.node.outputs))
    check(call)
    return call.working


def folded(call: Call) -> Array | None:
    """The entries of a SHAPE that sizes and constants decide."""
    try:
        return fold_shape(call)
    except RequireError as error:
        raise ShapeError(*error.faults) from None
    except UnpredictableError as error:
        raise ShapeError(Fault(INVALID_DIMENSION, str(error))) from None


def fixing_constants(old: Node) -> str:
    """The constants that a fault in the sizes may be due to, for the end of its message."""
    names = [n for n in ("shape", "size") if n in old.parameters]
    stated = [
        f"the constant {quoted(old.operands[n].name)}"
        if n in old.operands
        else f"the attribute {n}"
        for n in names
        if UNKNOWN_IN_FILE not in old.parameters[n]
        and (n not in old.operands or old.operands[n].constant)
    ]
    if stated:
        return f"; {stated[0]} {listed(old.parameters[names[0]])} fixes the size"
    operands = old.inputs[: len(old.inputs) - len(old.signature.parameters)]
    constants = [
        f"{quoted(value.name)} {listed(value.shape)}"
        for value in operands
        if value.constant and value.type != "SHAPE" and value.size > 1
    ]
    if not constants:
        return ""
    are = "are constants" if constants[1:] else "is a constant"
    return f"; {', '.join(constants[:4])} {are} of a fixed size"
