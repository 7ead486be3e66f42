"""For each error code, an edit that gives a valid operator that fault."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from tosa_schema.spec.dtypes import FLOATS
from tosa_schema.spec.tensors import MAX_RANK
from tosa_schema.spec.versions import NEWEST, OLDEST, between
from tosa_schema.strategies.victim import Victim

Edit = Callable[[Victim], Any]


class Fault(NamedTuple):
    ops: str
    """Those that the version lacks are passed over."""
    edit: Edit
    since: str = OLDEST
    until: str = NEWEST
    dtypes: tuple[str, ...] | None = None
    least_rank: int = 1


_CONVS = "CONV2D CONV3D DEPTHWISE_CONV2D"
_WEIGHTED = f"{_CONVS} TRANSPOSE_CONV2D FULLY_CONNECTED"
_POOLS = "AVG_POOL2D MAX_POOL2D"
_FFTS = "FFT2D RFFT2D"
_REDUCTIONS = "REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM"
_WITH_AXIS = f"ARGMAX CONCAT REVERSE {_REDUCTIONS}"
_BROADCASTING = "ADD SUB MUL MAXIMUM MINIMUM BITWISE_AND LOGICAL_OR EQUAL GREATER POW INTDIV"
_UNARY = "ABS CEIL CLAMP CLZ EXP LOGICAL_NOT NEGATE SIGMOID TANH"
_ANY = f"{_UNARY} {_BROADCASTING} {_POOLS} {_REDUCTIONS} ARGMAX PAD SLICE TILE TRANSPOSE"
_NOT_INT8 = ("INT16", *FLOATS)


def _all(*edits: Edit) -> Edit:
    return lambda v: [edit(v) for edit in edits]


def _entry(name: str, value: Callable[[Victim], int], step: int = 1, first: int = 0) -> Edit:
    return lambda v: v.set_entry(name, value(v), step, first)


def _not_positive(v: Victim) -> int:
    return 1 - v.some()


def _negative(v: Victim) -> int:
    return -v.some()


def _grown(*axes: int) -> Edit:
    return lambda v: v.grow_result(*axes)


def _more_axes(v: Victim) -> None:
    v.result()["shape"].append(1)


def _stride_with_remainder(v: Victim) -> None:
    v.resize(0, 1)
    v.set(stride=[1000, *v["stride"][1:]])


def _resize_entry(name: str, factor: int, beyond: int) -> Edit:
    """Put the entry for y at a multiple of the scale's numerator, or just beyond it."""
    return lambda v: v.set(**{name: [factor * v["scale"][0] + beyond, v[name][1]]})


def _unsigned_16(side: str) -> Edit:
    def edit(v: Victim) -> None:
        types = {"input": "INT16", "output": "INT16"}
        parameters: dict[str, Any] = {f"{side}_zp": v.some()}
        if between(v.version, "0.80"):
            parameters[f"{side}_unsigned"] = True
        if not between(v.version, "1.0"):
            types[side] = "UINT16"
        v.make_rescale(*types.values(), **parameters)

    return edit


def _flagged(source: str, result: str, *sides: str) -> Fault:
    flags = {f"{side}_unsigned": True for side in sides}
    return Fault("RESCALE", lambda v: v.make_rescale(source, result, **flags), since="1.0")


def _per_channel_scalar(v: Victim) -> None:
    v.make_rescale("INT8", "INT8", per_channel=True)
    v.replace(0, "INT8", ())
    v.result()["shape"] = []


def _joined_with(shape: Callable[[Victim], tuple[int, ...]]) -> Edit:
    return lambda v: v.operator["inputs"].append(v.new_input(v.first.type, shape(v)))


def _larger_off_axis(v: Victim) -> tuple[int, ...]:
    return tuple(size + (axis != v["axis"]) for axis, size in enumerate(v.first.shape))


def _extra_input(role: str) -> Edit:
    return lambda v: v.new_input("INT32", [v.some()], v.branch(role))


def _extra_output(role: str) -> Edit:
    return lambda v: v.branch(role)["outputs"].append(v.branch(role)["inputs"][0])


def _loop_test(type: str, shape: tuple[int, ...]) -> Edit:
    def edit(v: Victim) -> None:
        block, v.block = v.block, v.branch("cond")
        v.block["outputs"] = [v.new_constant(type, shape, bytes(4))]
        v.block = block

    return edit


def _extra_result(v: Victim) -> None:
    v.operator["outputs"].append(v.declare(v.first.type, v.first.shape))


def _first_input(name: Callable[[Victim], str]) -> Edit:
    return lambda v: v.operator["inputs"].__setitem__(0, name(v))


def _constant_output(type: str, size: int, data: bytes) -> Edit:
    return lambda v: v.block["outputs"].append(v.new_constant(type, [size], data))


def _no_blocks(v: Victim) -> None:
    v.root["regions" if "regions" in v.root else "blocks"] = []


def _recursion(v: Victim) -> None:
    v.set(then_graph="main", else_graph="main")


def _wrong_table(v: Victim) -> None:
    v.operator.update(attribute_type="TransposeAttribute", attribute={})


def _two_variables(v: Victim) -> None:
    for size in (1, 1 + v.some()):
        v.declare("INT8", [size], variable=True, variable_name="planted")


FAULTS = {
    # Structure
    "NoBlocks": Fault(_UNARY, _no_blocks),
    "DuplicateName": Fault(_ANY, lambda v: v.block["tensors"].append(dict(v.result()))),
    "UnknownOperator": Fault(_ANY, lambda v: v.operator.update(op="UNKNOWN")),
    "UndeclaredTensor": Fault(_ANY, _first_input(lambda v: "undeclared")),
    "NeverProduced": Fault(_ANY, _first_input(lambda v: v.declare(v.first.type, v.first.shape))),
    "MultipleProducers": Fault(_ANY, lambda v: v.block["operators"].append(dict(v.operator))),
    "Cycle": Fault(_UNARY, _first_input(lambda v: v.operator["outputs"][0])),
    "UnknownType": Fault(_ANY, lambda v: v.result().update(type="UNKNOWN")),
    "UnrankedTensor": Fault(_ANY, lambda v: v.result().update(is_unranked=True), since="0.80"),
    "RankTooLarge": Fault(_ANY, lambda v: v.new_input("INT8", [1] * (MAX_RANK + v.some()))),
    "InvalidDimension": Fault(_ANY, lambda v: v.new_input("INT8", [2, _not_positive(v)])),
    "ConstantDataTooShort": Fault(_ANY, _constant_output("INT32", 4, bytes(8))),
    "ConstantDataOutOfRange": Fault(_ANY, _constant_output("INT4", 1, b"\x08")),
    "ShapeInInterface": Fault(_ANY, _constant_output("SHAPE", 1, bytes(8)), since="1.0"),
    "VariableMismatch": Fault(_ANY, _two_variables, since="0.80"),
    "NotAVariable": Fault(
        "VARIABLE_READ", _first_input(lambda v: v.new_input(v.first.type, v.first.shape)), "1.0"
    ),
    # Any operator
    "WrongInputList": Fault(_ANY, lambda v: v.operator["inputs"].append(v.first.name)),
    "WrongOutputList": Fault(_ANY, _extra_result),
    "MissingAttributeTable": Fault(
        f"{_WITH_AXIS} {_POOLS} CLAMP",
        lambda v: v.operator.update(attribute_type="NONE", attribute=None),
    ),
    "WrongAttributeTable": Fault(f"{_WITH_AXIS} {_POOLS} CLAMP", _wrong_table),
    "UnsetMode": Fault("RESIZE", lambda v: v.set(mode="UNKNOWN")),
    "WrongInputType": Fault(_ANY, lambda v: v.replace(0, "INT48")),
    "WrongOutputType": Fault(_ANY, lambda v: v.result().update(type="INT48")),
    "WrongBiasType": Fault(_WEIGHTED, lambda v: v.replace(2, "INT8")),
    "WrongAccumulatorType": Fault("AVG_POOL2D", lambda v: v.set(acc_type="INT8")),
    "WrongRank": Fault(
        f"{_WEIGHTED} {_POOLS} {_FFTS} MATMUL RESIZE GATHER",
        lambda v: v.replace(0, shape=(*v.first.shape, 1)),
    ),
    "WrongParameterLength": Fault(f"{_CONVS} {_POOLS}", lambda v: v.set(pad=[*v["pad"], 0])),
    "ParameterOutOfRange": Fault(
        "NEGATE AVG_POOL2D",
        lambda v: v.set(input_zp=127 + v.some()),
        until="0.90",
        dtypes=("INT8",),
    ),
    "OperandShapeMismatch": Fault(f"{_WEIGHTED} MATMUL", lambda v: v.resize(0, -1)),
    "OutputShapeMismatch": Fault(f"{_UNARY} CAST REVERSE", _grown()),
    # Elementwise
    "RankMismatch": Fault(f"{_BROADCASTING} PAD SLICE TILE TRANSPOSE", _more_axes),
    "BroadcastShapesMismatch": Fault(
        _BROADCASTING, _all(lambda v: v.resize(0, 0, 2), lambda v: v.resize(1, 0, 2 + v.some()))
    ),
    "DimensionMismatch": Fault(
        _BROADCASTING,
        _all(lambda v: v.resize(0, 0, 1000), lambda v: v.resize(1, 0, 1)),
    ),
    "MulShiftNotZero": Fault("MUL", lambda v: v.set(shift=v.some()), until="0.60", dtypes=FLOATS),
    "MaxSmallerMin": Fault("CLAMP", lambda v: v.set_bounds(v.some(), _not_positive(v))),
    "ClampBoundNaN": Fault("CLAMP", lambda v: v.set_bounds(math.nan, 1), "1.0", dtypes=FLOATS),
    # Axes and reductions
    "AxisSmallerZero": Fault(_WITH_AXIS, lambda v: v.set(axis=_negative(v))),
    "AxisLargerRank": Fault(_WITH_AXIS, lambda v: v.set(axis=v.rank - 1 + v.some())),
    "ShapeOfAxisNotOne": Fault(_REDUCTIONS, lambda v: v.grow_result(v["axis"])),
    "ArgmaxOutputRankMismatch": Fault("ARGMAX", _more_axes),
    "ArgmaxOutputShapeMismatch": Fault("ARGMAX", _grown(), least_rank=2),
    # Zero points and RESCALE
    "InputZeroPointNotZero": Fault(
        f"{_WEIGHTED} AVG_POOL2D NEGATE", lambda v: v.set(input_zp=v.some()), dtypes=_NOT_INT8
    ),
    "WeightZeroPointNotZero": Fault(_WEIGHTED, lambda v: v.set(weight_zp=v.some()), dtypes=FLOATS),
    "OutputZeroPointNotZero": Fault(
        "AVG_POOL2D NEGATE", lambda v: v.set(output_zp=v.some()), dtypes=_NOT_INT8
    ),
    "U16InputZeroPointNotValid": Fault("RESCALE", _unsigned_16("input")),
    "U16OutputZeroPointNotValid": Fault("RESCALE", _unsigned_16("output")),
    "ScaleTrue": Fault("RESCALE", lambda v: v.make_rescale("INT48", "INT16", scale32=True)),
    "ScaleNotTrue": Fault("RESCALE", lambda v: v.make_rescale("INT32", "INT8", double_round=True)),
    "RescaleInputUnsignedOutputUnsigned": _flagged("INT8", "INT8", "input", "output"),
    "RescaleI32InputUnsigned": _flagged("INT32", "INT8", "input"),
    "RescaleI48InputUnsigned": _flagged("INT48", "INT8", "input"),
    "RescaleI32OutputUnsigned": _flagged("INT8", "INT32", "output"),
    "RescaleI32InputOutputUnsigned": _flagged("INT32", "INT8", "output"),
    "RescaleI48InputOutputUnsigned": _flagged("INT48", "INT8", "output"),
    "RescaleI32OutputInputUnsigned": _flagged("INT8", "INT32", "input"),
    "RescalePerChannelRank0": Fault("RESCALE", _per_channel_scalar, since="1.0"),
    # Windows
    "KernelSmallerOne": Fault(_POOLS, _entry("kernel", _not_positive)),
    "StrideSmallerOne": Fault(
        f"{_CONVS} {_POOLS} TRANSPOSE_CONV2D", _entry("stride", _not_positive)
    ),
    "DilationSmallerOne": Fault(_CONVS, _entry("dilation", _not_positive)),
    "PadSmallerZero": Fault(f"{_CONVS} {_POOLS}", _entry("pad", _negative)),
    "PadLargerEqualKernel": Fault(_POOLS, _entry("pad", lambda v: max(v["kernel"]))),
    "PoolingOutputShapeNonInteger": Fault(_POOLS, _stride_with_remainder),
    "PoolingOutputShapeMismatch": Fault(_POOLS, _grown(1, 2)),
    "ConvOutputShapeNonInteger": Fault(_CONVS, _stride_with_remainder),
    "ConvOutputShapeMismatch": Fault(f"{_CONVS} TRANSPOSE_CONV2D", _grown(1, 2)),
    "ConvBiasShapeMismatch": Fault(
        _WEIGHTED, lambda v: v.resize(2, 0, v.result()["shape"][-1] + v.some())
    ),
    "BatchMismatch": Fault(f"RESIZE {_FFTS}", _grown(0)),
    "ChannelMismatch": Fault("RESIZE", _grown(3)),
    # RESIZE and the Fourier transforms
    "MaxDimExceeded": Fault("RESIZE", lambda v: v.resize(0, 1, 16383 + v.some())),
    "ScaleSmallerEqualZero": Fault("RESIZE", _entry("scale", _not_positive)),
    "ScaleNLargerMax": Fault("RESIZE", _entry("scale", lambda v: 2048 + v.some(), step=2)),
    "ScaleDLargerMax": Fault("RESIZE", _entry("scale", lambda v: 16 * max(v["scale"]), 2, 1)),
    "OffsetSmallerMin": Fault("RESIZE", _resize_entry("offset", -1, -1)),
    "OffsetLargerEqualMax": Fault("RESIZE", _resize_entry("offset", 16, 0)),
    "BorderSmallerMin": Fault("RESIZE", _resize_entry("border", -16, -1)),
    "BorderLargerEqualMax": Fault("RESIZE", _resize_entry("border", 1, 0)),
    "ResizeOutputShapeNonInteger": Fault(
        "RESIZE",
        _all(
            lambda v: v.resize(0, 1, 2 * v.some()),
            lambda v: v.set(scale=[1, 2, 1, 1], offset=[0, 0], border=[0, 0]),
        ),
    ),
    "ResizeOutputShapeMismatch": Fault("RESIZE", _grown(1, 2)),
    "KernelNotPowerOfTwo": Fault("RFFT2D", lambda v: v.resize(0, 1, 3 * v.some()), since="0.60"),
    "FFTInputShapeMismatch": Fault("FFT2D", lambda v: v.resize(1, 2), since="0.60"),
    "FFTOutputShapeMismatch": Fault(_FFTS, _grown(1, 2), since="0.60"),
    # Data layout
    "ConcatNoInputList": Fault("CONCAT", lambda v: v.operator["inputs"].clear()),
    "ConcatInputRankMismatch": Fault("CONCAT", _joined_with(lambda v: (*v.first.shape, 1))),
    "ConcatInputDimMismatch": Fault("CONCAT", _joined_with(_larger_off_axis), least_rank=2),
    "ConcatShapeSumMismatch": Fault("CONCAT", lambda v: v.grow_result(v["axis"])),
    "PadOutputShapeMismatch": Fault("PAD", _grown()),
    "TensorSizeInputOutputMismatch": Fault("RESHAPE TRANSPOSE", lambda v: v.resize(0, 0)),
    "ReshapeOutputSizeMultiInference": Fault(
        "RESHAPE", lambda v: v.set(shape=[-1, -1]), "0.70", "0.80"
    ),
    "ReshapeOutputSizeNonInteger": Fault(
        "RESHAPE", lambda v: v.set(shape=[-1, v.first.size + v.some()]), "0.70", "0.80"
    ),
    "InputSizeStartLengthMismatch": Fault("SLICE", lambda v: v.set(start=[*v["start"], 0])),
    "StartSmallerZero": Fault("SLICE", _entry("start", _negative)),
    "SizeSmallerEqualZero": Fault("SLICE", _entry("size", _not_positive)),
    "StartSizeOutsideBounds": Fault("SLICE", _entry("start", lambda v: max(v.first.shape))),
    "SizeOutputShapeMismatch": Fault("SLICE", _grown()),
    "TileMultiplesOutputShapeMismatch": Fault("TILE", _grown()),
    "IndexOutsideBounds": Fault("TRANSPOSE", _entry("perms", lambda v: v.rank - 1 + v.some())),
    "IndexUsedTwice": Fault(
        "TRANSPOSE", _entry("perms", lambda v: v["perms"][0], 1, 1), least_rank=2
    ),
    "TransposePermsOutputShapeMismatch": Fault("TRANSPOSE", _grown()),
    # Control flow
    "MissingBranch": Fault("COND_IF", lambda v: v.set(then_graph="missing")),
    "RecursiveBranch": Fault("COND_IF", _recursion),
    "CondIfCondNotMatchingBool": Fault("COND_IF", lambda v: v.replace(0, "INT8")),
    "CondIfCondShapeNotSizeOne": Fault("COND_IF", lambda v: v.replace(0, shape=(1 + v.some(),))),
    "CondIfInputListThenGraphMismatch": Fault("COND_IF", _extra_input("then")),
    "CondIfInputListElseGraphMismatch": Fault("COND_IF", _extra_input("else")),
    "CondIfOutputListThenGraphMismatch": Fault("COND_IF", _extra_output("then")),
    "CondIfOutputListElseGraphMismatch": Fault("COND_IF", _extra_output("else")),
    "InputListOutputListMismatch": Fault("WHILE_LOOP", _extra_result),
    "InputListCondGraphMismatch": Fault("WHILE_LOOP", _extra_input("cond")),
    "InputListBodyGraphInputMismatch": Fault("WHILE_LOOP", _extra_input("body")),
    "InputListBodyGraphOutputMismatch": Fault("WHILE_LOOP", _extra_output("body")),
    "CondGraphOutputNotMatchingBool": Fault("WHILE_LOOP", _loop_test("INT32", ())),
    "CondGraphOutputShapeNotSizeOne": Fault("WHILE_LOOP", _loop_test("BOOL", (4,))),
}
