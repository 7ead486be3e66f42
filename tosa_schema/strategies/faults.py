"""For each error code, an edit that gives a valid operator that fault."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from tosa_schema.ir import Value
from tosa_schema.ir.edit import make_input
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SCALED, FLOATS, SCALE_TYPE
from tosa_schema.spec.tensors import MAX_RANK
from tosa_schema.spec.versions import NEWEST, OLDEST, traits
from tosa_schema.strategies.victim import Victim

Edit = Callable[[Victim], object]


class Planting(NamedTuple):
    """Where and how a fault is made."""

    ops: str
    """Operators that the version lacks are passed over."""
    edit: Edit
    since: str = OLDEST
    until: str = NEWEST
    dtypes: tuple[str, ...] | None = None
    least_rank: int = 1
    fixed_ranks: bool = False
    """Whether to pass over the operators that take several ranks in the version."""


_CONVS = "CONV2D CONV3D DEPTHWISE_CONV2D"
_WEIGHTED = f"{_CONVS} TRANSPOSE_CONV2D FULLY_CONNECTED"
_POOLS = "AVG_POOL2D MAX_POOL2D"
_FFTS = "FFT2D RFFT2D"
_REDUCTIONS = "REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM"
_WITH_AXIS = f"ARGMAX CONCAT REVERSE {_REDUCTIONS}"
_WITH_TABLE = f"{_WITH_AXIS} {_POOLS} CLAMP"
_BROADCASTING = "ADD SUB MUL MAXIMUM MINIMUM BITWISE_AND LOGICAL_OR EQUAL GREATER POW INTDIV"
_UNARY = "ABS CEIL CLAMP CLZ EXP LOGICAL_NOT NEGATE SIGMOID TANH"
_ANY = f"{_UNARY} {_BROADCASTING} {_POOLS} {_REDUCTIONS} ARGMAX PAD SLICE TILE TRANSPOSE"
_WITH_SCALES = "CAST_FROM_BLOCK_SCALED CONV2D_BLOCK_SCALED MATMUL_T_BLOCK_SCALED"
_NOT_INT8 = ("INT16", *FLOATS)


def _more_axes(v: Victim) -> None:
    v.result.set_shape((*v.result.shape, 1))


def _stride_with_remainder(v: Victim) -> None:
    v.resize(0, 1)
    v.set(stride=[1000, *v["stride"][1:]])


def _resize_entry(name: str, factor: int, beyond: int) -> Edit:
    """Put the entry for y at a multiple of the scale's numerator, or just beyond it."""
    return lambda v: v.set(**{name: [factor * v["scale"][0] + beyond, v[name][1]]})


def _half_a_row(v: Victim) -> None:
    v.resize(0, 1, 2 * v.some())
    v.set(scale=[1, 2, 1, 1], offset=[0, 0], border=[0, 0])


def _unsigned_16(v: Victim, side: str) -> None:
    types = {"input": "INT16", "output": "INT16"}
    if traits(v.node.version).unsigned_types:
        types[side] = "UINT16"
    v.make_rescale(types["input"], types["output"])
    v.set(**{f"{side}_zp": v.some(), f"{side}_unsigned": traits(v.node.version).sign_flags})


def _flagged(source: str, result: str, *sides: str) -> Planting:
    flags = {f"{side}_unsigned": True for side in sides}
    return Planting("RESCALE", lambda v: v.make_rescale(source, result, **flags), since="1.0")


def _per_channel_scalar(v: Victim) -> None:
    v.make_rescale("INT8", "INT8", per_channel=True)
    v.replace(0, "INT8", ())
    v.result.set_shape(())


def _larger_off_axis(v: Victim) -> None:
    shape = tuple(size + (axis != v["axis"]) for axis, size in enumerate(v.first.shape))
    v.add_operand(v.new_input(shape=shape))


def _first_axes(v: Victim, *sizes: int) -> None:
    for index, size in enumerate(sizes):
        v.resize(index, 0, size)


def _extra_input(v: Victim, role: str) -> None:
    make_input(v.branch(role).add_value("planted", "INT32", (v.some(),)))


def _extra_output(v: Victim, role: str) -> None:
    v.branch(role).outputs += v.branch(role).inputs[:1]


def _loop_test(v: Victim, type: str, shape: tuple[int, ...]) -> None:
    v.branch("cond").outputs = (v.branch("cond").add_constant("planted", type, np.zeros(shape)),)


def _undeclared(v: Victim) -> None:
    v.node.replace_input(0, Value("undeclared"))
    v.node.inputs[0].declared = False


def _empty_shape(v: Victim) -> None:
    v.add_operand(v.block.add_constant("planted", "SHAPE", np.zeros(0, np.int64)))


def _extra_result(v: Victim) -> None:
    v.node.set_outputs([*v.node.outputs, v.declare()])


def _with_data(type: str, size: int, data: bytes) -> Edit:
    return lambda v: setattr(v.add_constant_output(type, size), "data", data)


def _repeated(v: Victim) -> None:
    v.block.append(v.node.copy())


def _unranked(v: Victim) -> None:
    v.result.set_shape(())
    v.result.has_shape = False


def _two_variables(v: Victim) -> None:
    for size in (1, 1 + v.some()):
        v.declare("INT8", (size,)).variable = "planted"


def _unlike_batches(v: Victim) -> None:
    for index, size in enumerate((2, 2 + v.some())):
        v.replace(index, shape=(size, *v.node.inputs[index].shape[-2:]))


def _too_few_scales(v: Victim) -> None:
    v.add_constant_output(BLOCK_SCALED[0], BLOCK * (1 + v.some())).scale_data = b"\x7f"


def _stray_scaling(v: Victim) -> None:
    v.new_input("INT8", (BLOCK,)).stray_scaling = (SCALE_TYPE, "UNKNOWN")


_new = partial(Planting, since="1.1")

PLANTINGS = {
    # Structure
    "NoBlocks": Planting(_UNARY, lambda v: v.graph.set_regions([])),
    "DuplicateName": Planting(_ANY, lambda v: v.block.duplicates.append(v.result.name)),
    "UnknownOperator": Planting(_ANY, lambda v: setattr(v.node, "op", "UNKNOWN")),
    "UndeclaredTensor": Planting(_ANY, _undeclared),
    "NeverProduced": Planting(_ANY, lambda v: v.node.replace_input(0, v.declare())),
    "MultipleProducers": Planting(_ANY, _repeated),
    "Cycle": Planting(_UNARY, lambda v: v.node.replace_input(0, v.result)),
    "UnknownType": Planting(_ANY, lambda v: setattr(v.result, "type", "UNKNOWN")),
    "UnrankedTensor": Planting(_ANY, _unranked, since="0.80"),
    "RankTooLarge": Planting(_ANY, lambda v: v.new_input("INT8", (1,) * (MAX_RANK + v.some()))),
    "InvalidDimension": Planting(_ANY, lambda v: v.new_input("INT8", (2, 1 - v.some()))),
    "ConstantDataTooShort": Planting(_ANY, _with_data("INT32", 4, bytes(8))),
    "ConstantDataTooLong": Planting(_ANY, _with_data("INT32", 4, b"\1" * 32)),
    "ConstantDataOutOfRange": Planting(_ANY, _with_data("INT4", 1, b"\x08")),
    "ShapeInInterface": Planting(_ANY, _with_data("SHAPE", 1, bytes(8)), since="1.0"),
    "VariableMismatch": Planting(_ANY, _two_variables, since="0.80"),
    "NotAVariable": Planting(
        "VARIABLE_READ", lambda v: v.node.replace_input(0, v.new_input()), "1.0"
    ),
    # Any operator
    "WrongInputList": Planting(_ANY, lambda v: v.add_operand(v.first)),
    "WrongOutputList": Planting(_ANY, _extra_result),
    "MissingAttributeTable": Planting(_WITH_TABLE, lambda v: setattr(v.node, "table", "NONE")),
    "WrongAttributeTable": Planting(
        _WITH_TABLE, lambda v: setattr(v.node, "table", "TransposeAttribute")
    ),
    "UnsetMode": Planting("RESIZE", lambda v: v.set(mode="UNKNOWN")),
    "WrongInputType": Planting(_ANY, lambda v: v.replace(0, "INT48")),
    "WrongOutputType": Planting(_ANY, lambda v: setattr(v.result, "type", "INT48")),
    "WrongBiasType": Planting(_WEIGHTED, lambda v: v.replace(2, "INT8")),
    "WrongAccumulatorType": Planting("AVG_POOL2D", lambda v: v.set(acc_type="INT8")),
    "WrongRank": Planting(
        f"{_WEIGHTED} {_POOLS} {_FFTS} MATMUL RESIZE GATHER",
        lambda v: v.replace(0, shape=(*v.first.shape, 1)),
        fixed_ranks=True,
    ),
    "WrongParameterLength": Planting(f"{_CONVS} {_POOLS}", lambda v: v.set(pad=[*v["pad"], 0])),
    "ParameterOutOfRange": Planting(
        "NEGATE AVG_POOL2D",
        lambda v: v.set(input_zp=127 + v.some()),
        until="0.90",
        dtypes=("INT8",),
    ),
    "OperandShapeMismatch": Planting(
        f"{_WEIGHTED} MATMUL", lambda v: v.resize(0, -1), fixed_ranks=True
    ),
    "OutputShapeMismatch": Planting(f"{_UNARY} CAST REVERSE", Victim.grow_result),
    # Elementwise
    "RankMismatch": Planting(f"{_BROADCASTING} PAD SLICE TILE TRANSPOSE", _more_axes),
    "BroadcastShapesMismatch": Planting(_BROADCASTING, lambda v: _first_axes(v, 2, 2 + v.some())),
    "DimensionMismatch": Planting(_BROADCASTING, lambda v: _first_axes(v, 1000, 1)),
    "MulShiftNotZero": Planting(
        "MUL", lambda v: v.set(shift=v.some()), until="0.60", dtypes=FLOATS
    ),
    "MaxSmallerMin": Planting("CLAMP", lambda v: v.set(min_val=v.some(), max_val=1 - v.some())),
    "ClampBoundNaN": Planting("CLAMP", lambda v: v.set(min_val=math.nan), "1.0", dtypes=FLOATS),
    # Axes and reductions
    "AxisSmallerZero": Planting(_WITH_AXIS, lambda v: v.set(axis=-v.some())),
    "AxisLargerRank": Planting(_WITH_AXIS, lambda v: v.set(axis=v.rank - 1 + v.some())),
    "ShapeOfAxisNotOne": Planting(_REDUCTIONS, lambda v: v.grow_result(v["axis"])),
    "ArgmaxOutputRankMismatch": Planting("ARGMAX", _more_axes),
    "ArgmaxOutputShapeMismatch": Planting("ARGMAX", Victim.grow_result, least_rank=2),
    # Zero points and RESCALE
    "InputZeroPointNotZero": Planting(
        f"{_WEIGHTED} AVG_POOL2D NEGATE", lambda v: v.set(input_zp=v.some()), dtypes=_NOT_INT8
    ),
    "WeightZeroPointNotZero": Planting(
        _WEIGHTED, lambda v: v.set(weight_zp=v.some()), dtypes=FLOATS
    ),
    "OutputZeroPointNotZero": Planting(
        "AVG_POOL2D NEGATE", lambda v: v.set(output_zp=v.some()), dtypes=_NOT_INT8
    ),
    "U16InputZeroPointNotValid": Planting("RESCALE", lambda v: _unsigned_16(v, "input")),
    "U16OutputZeroPointNotValid": Planting("RESCALE", lambda v: _unsigned_16(v, "output")),
    "ScaleTrue": Planting("RESCALE", lambda v: v.make_rescale("INT48", "INT16", scale32=True)),
    "ScaleNotTrue": Planting(
        "RESCALE", lambda v: v.make_rescale("INT32", "INT8", rounding_mode="DOUBLE_ROUND")
    ),
    "RescaleInputUnsignedOutputUnsigned": _flagged("INT8", "INT8", "input", "output"),
    "RescaleI32InputUnsigned": _flagged("INT32", "INT8", "input"),
    "RescaleI48InputUnsigned": _flagged("INT48", "INT8", "input"),
    "RescaleI32OutputUnsigned": _flagged("INT8", "INT32", "output"),
    "RescaleI32InputOutputUnsigned": _flagged("INT32", "INT8", "output"),
    "RescaleI48InputOutputUnsigned": _flagged("INT48", "INT8", "output"),
    "RescaleI32OutputInputUnsigned": _flagged("INT8", "INT32", "input"),
    "RescalePerChannelRank0": Planting("RESCALE", _per_channel_scalar, since="1.0"),
    # Windows
    "KernelSmallerOne": Planting(_POOLS, lambda v: v.set_entry("kernel", 1 - v.some())),
    "StrideSmallerOne": Planting(
        f"{_CONVS} {_POOLS} TRANSPOSE_CONV2D", lambda v: v.set_entry("stride", 1 - v.some())
    ),
    "DilationSmallerOne": Planting(_CONVS, lambda v: v.set_entry("dilation", 1 - v.some())),
    "PadSmallerZero": Planting(f"{_CONVS} {_POOLS}", lambda v: v.set_entry("pad", -v.some())),
    "PadLargerEqualKernel": Planting(_POOLS, lambda v: v.set_entry("pad", max(v["kernel"]))),
    "PoolingOutputShapeNonInteger": Planting(_POOLS, _stride_with_remainder),
    "PoolingOutputShapeMismatch": Planting(_POOLS, lambda v: v.grow_result(1, 2)),
    "ConvOutputShapeNonInteger": Planting(_CONVS, _stride_with_remainder),
    "ConvOutputShapeMismatch": Planting(
        f"{_CONVS} TRANSPOSE_CONV2D", lambda v: v.grow_result(1, 2)
    ),
    "ConvBiasShapeMismatch": Planting(
        _WEIGHTED, lambda v: v.resize(2, 0, v.result.shape[-1] + v.some())
    ),
    "BatchMismatch": Planting(f"RESIZE {_FFTS}", lambda v: v.grow_result(0)),
    "ChannelMismatch": Planting("RESIZE", lambda v: v.grow_result(3)),
    # RESIZE and the Fourier transforms
    "MaxDimExceeded": Planting("RESIZE", lambda v: v.resize(0, 1, 16383 + v.some())),
    "ScaleSmallerEqualZero": Planting("RESIZE", lambda v: v.set_entry("scale", 1 - v.some())),
    "ScaleNLargerMax": Planting("RESIZE", lambda v: v.set_entry("scale", 2048 + v.some(), step=2)),
    "ScaleDLargerMax": Planting(
        "RESIZE", lambda v: v.set_entry("scale", 16 * max(v["scale"]), 2, 1)
    ),
    "OffsetSmallerMin": Planting("RESIZE", _resize_entry("offset", -1, -1)),
    "OffsetLargerEqualMax": Planting("RESIZE", _resize_entry("offset", 16, 0)),
    "BorderSmallerMin": Planting("RESIZE", _resize_entry("border", -16, -1)),
    "BorderLargerEqualMax": Planting("RESIZE", _resize_entry("border", 1, 0)),
    "ResizeOutputShapeNonInteger": Planting("RESIZE", _half_a_row),
    "ResizeOutputShapeMismatch": Planting("RESIZE", lambda v: v.grow_result(1, 2)),
    "KernelNotPowerOfTwo": Planting("RFFT2D", lambda v: v.resize(0, 1, 3 * v.some()), since="0.60"),
    "FFTInputShapeMismatch": Planting("FFT2D", lambda v: v.resize(1, 2), since="0.60"),
    "FFTOutputShapeMismatch": Planting(_FFTS, lambda v: v.grow_result(1, 2), since="0.60"),
    # Data layout
    "ConcatNoInputList": Planting("CONCAT", lambda v: v.node.set_inputs(())),
    "ConcatInputRankMismatch": Planting(
        "CONCAT", lambda v: v.add_operand(v.new_input(shape=(*v.first.shape, 1)))
    ),
    "ConcatInputDimMismatch": Planting("CONCAT", _larger_off_axis, least_rank=2),
    "ConcatShapeSumMismatch": Planting("CONCAT", lambda v: v.grow_result(v["axis"])),
    "PadOutputShapeMismatch": Planting("PAD", Victim.grow_result),
    "TensorSizeInputOutputMismatch": Planting("RESHAPE TRANSPOSE", lambda v: v.resize(0, 0)),
    "ReshapeOutputSizeMultiInference": Planting(
        "RESHAPE", lambda v: v.set(shape=[-1, -1]), "0.70", "0.80"
    ),
    "ReshapeOutputSizeNonInteger": Planting(
        "RESHAPE", lambda v: v.set(shape=[-1, v.first.size + v.some()]), "0.70", "0.80"
    ),
    "InputSizeStartLengthMismatch": Planting("SLICE", lambda v: v.set(start=[*v["start"], 0])),
    "StartSmallerZero": Planting("SLICE", lambda v: v.set_entry("start", -v.some())),
    "SizeSmallerEqualZero": Planting("SLICE", lambda v: v.set_entry("size", 1 - v.some())),
    "StartSizeOutsideBounds": Planting("SLICE", lambda v: v.set_entry("start", max(v.first.shape))),
    "SizeOutputShapeMismatch": Planting("SLICE", Victim.grow_result),
    "TileMultiplesOutputShapeMismatch": Planting("TILE", Victim.grow_result),
    "IndexOutsideBounds": Planting(
        "TRANSPOSE", lambda v: v.set_entry("perms", v.rank - 1 + v.some())
    ),
    "IndexUsedTwice": Planting(
        "TRANSPOSE", lambda v: v.set_entry("perms", v["perms"][0], 1, 1), least_rank=2
    ),
    "TransposePermsOutputShapeMismatch": Planting("TRANSPOSE", Victim.grow_result),
    # Control flow
    "MissingBranch": Planting("COND_IF", lambda v: v.node.attributes.update(then_graph="missing")),
    "RecursiveBranch": Planting(
        "COND_IF", lambda v: v.node.attributes.update(then_graph="main", else_graph="main")
    ),
    "CondIfCondNotMatchingBool": Planting("COND_IF", lambda v: v.replace(0, "INT8")),
    "CondIfCondShapeNotSizeOne": Planting("COND_IF", lambda v: v.replace(0, shape=(1 + v.some(),))),
    "CondIfInputListThenGraphMismatch": Planting("COND_IF", lambda v: _extra_input(v, "then")),
    "CondIfInputListElseGraphMismatch": Planting("COND_IF", lambda v: _extra_input(v, "else")),
    "CondIfOutputListThenGraphMismatch": Planting("COND_IF", lambda v: _extra_output(v, "then")),
    "CondIfOutputListElseGraphMismatch": Planting("COND_IF", lambda v: _extra_output(v, "else")),
    "InputListOutputListMismatch": Planting("WHILE_LOOP", _extra_result),
    "InputListCondGraphMismatch": Planting("WHILE_LOOP", lambda v: _extra_input(v, "cond")),
    "InputListBodyGraphInputMismatch": Planting("WHILE_LOOP", lambda v: _extra_input(v, "body")),
    "InputListBodyGraphOutputMismatch": Planting("WHILE_LOOP", lambda v: _extra_output(v, "body")),
    "CondGraphOutputNotMatchingBool": Planting("WHILE_LOOP", lambda v: _loop_test(v, "INT32", ())),
    "CondGraphOutputShapeNotSizeOne": Planting("WHILE_LOOP", lambda v: _loop_test(v, "BOOL", (4,))),
    # What 1.1 adds
    "ArgminOutputRankMismatch": _new("ARGMIN", _more_axes),
    "ArgminOutputShapeMismatch": _new("ARGMIN", Victim.grow_result, least_rank=2),
    "CastInputUnsignedInvalidType": _new(
        "CAST", lambda v: v.set(input_unsigned=True), dtypes=FLOATS
    ),
    "MatmulInputShapeMismatch": _new("MATMUL MATMUL_T", lambda v: v.resize(0, -1)),
    "MatmulBatchShapeMismatch": _new("MATMUL MATMUL_T", _unlike_batches),
    "MatmulOutputShapeMismatch": _new("MATMUL MATMUL_T", Victim.grow_result),
    "ReshapeNewShapeOutputMismatch": _new("RESHAPE", _more_axes),
    "RowCountSmallerOne": _new("ROW_GATHER", lambda v: v.set(row_count=1 - v.some())),
    "ConcatShapeRankZeroInput": _new("CONCAT_SHAPE", _empty_shape),
    "AssertShapesNotEqual": _new(
        "ASSERT_EQUAL_SHAPE", lambda v: v.set(shape1=[2], shape2=[2 + v.some()])
    ),
    "WrongBlockScaling": _new(_ANY, _stray_scaling),
    "ScaleDataTooShort": _new(_ANY, _too_few_scales),
    "WrongScaledBlockShapeDimension": _new(
        "CAST IDENTITY RESHAPE REVERSE", lambda v: v.resize(0, -1), dtypes=BLOCK_SCALED
    ),
    "UnknownBlockSizeEnum": _new(_WITH_SCALES, lambda v: v.set(block_size="UNKNOWN")),
    "WrongBlockSizeDimension": _new(_WITH_SCALES, lambda v: v.resize(1, -1)),
    "InputDimensionMismatch": _new(_WITH_SCALES, lambda v: v.resize(1, 0), least_rank=2),
    "MatmulTBlockScaledBroadcastShapeMismatch": _new(
        "MATMUL_T_BLOCK_SCALED", lambda v: v.resize(2, 0, v.first.shape[0] + v.some())
    ),
}
