"""Graphs for the tests of any layer."""

from functools import cache
from pathlib import Path

import tosa_schema as ts
from tests.sketch import sketch

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "conv.json"
INVALID = sketch("0.60", "input x INT16[2]\ny INT16[2] = ADD x x\noutput y")

_TOUR = """
    input image UINT8[1,6,6,2]
    input level FLOAT[2,3]
    input steps INT32[]
    signed INT8[1,6,6,2] = RESCALE image | Rescale input_zp=200 output_zp=-3 \
        multiplier=[1073741824] shift=[30] scale32=True
    padded INT8[1,7,8,2] = PAD signed | Pad padding=[0,0,1,0,0,2,0,0] pad_const_int=-3
    const weights INT8[3,2,3,2] 1 -2 3 -4 5 -6 7
    const bias INT32[3] 10 -20 30
    sums INT32[1,6,4,3] = CONV2D padded weights bias | Conv pad=[0,0,0,0] stride=[1,1] \
        dilation=[1,2] input_zp=-3 weight_zp=1
    scaled INT8[1,6,4,3] = RESCALE sums | Rescale output_zp=5 scale32=True double_round=True \
        multiplier=[1300000000,1400000000,1500000000] shift=[35,36,34] per_channel=True
    pooled INT8[1,3,1,3] = AVG_POOL2D scaled | Pool kernel=[2,4] stride=[2,1] pad=[0,0,0,0] \
        input_zp=5 output_zp=-1
    clamped INT8[1,3,1,3] = CLAMP pooled | Clamp min_int=-100 max_int=90
    large INT8[1,6,2,3] = RESIZE clamped | Resize scale=[2,1,2,1] offset=[0,0] border=[1,1] \
        mode=NEAREST
    flat INT8[4,9] = RESHAPE large | Reshape new_shape=[4,9]
    const matrix INT4[2,9] 1 -7 3 7 0
    const offsets INT32[2] -1 1
    scores INT32[4,2] = FULLY_CONNECTED flat matrix offsets | FullyConnected input_zp=-1
    bounded FLOAT[2,3] = CLAMP level | Clamp min_fp=-0.12345678 max_fp=0.5
    row FLOAT[1,3] = SLICE bounded | Slice start=[1,0] size=[1,3]
    rows FLOAT[2,3] = TILE row | Tile multiples=[2,1]
    left INT32[], grown FLOAT[2,3] = WHILE_LOOP steps rows | WhileLoop cond_branch=more \
        body_branch=step
    output scores grown
    block more
    input count INT32[]
    input unused FLOAT[2,3]
    const zero INT32[] 0
    again BOOL[] = GREATER count zero
    output again
    block step
    input before INT32[]
    input value FLOAT[2,3]
    const one INT32[] 1
    after INT32[] = SUB before one
    const factor FLOAT[1,1] 1.5
    product FLOAT[2,3] = MUL value factor | Mul
    output after product
"""


@cache
def tour(version):
    """A valid graph that every version can hold, and that meets most changes between them."""
    return ts.migrate(sketch("0.41", _TOUR), version)


_DRAFT_TOUR = """
    input x FP32[2,32]
    input wide INT64[2,3]
    const six BS32_FP8UE8M0_FP6E2M3[3,32] 1 -0.5 7.5
    const four BS32_FP8UE8M0_FP4E2M1[2,32] 1 -6 0.5
    const zero FP32[1] 0
    plain FP32[2,32] = CAST four | Cast
    sum FP32[2,32] = ADD x plain | Add
    products FP32[2,3] = MATMUL_T sum six zero zero | MatMulT
    least INT32[2] = ARGMIN products | ArgMin axis=1 nan_mode=PROPAGATE
    rows SHAPE[1] = DIM wide | Dim axis=0
    const three SHAPE[1] 3
    count SHAPE[1] = MUL_SHAPE rows three | MulShape
    flat INT64[6] = RESHAPE wide count | Reshape
    const bits INT8[2] -1 5
    unsigned INT32[2] = CAST bits | Cast input_unsigned=True
    output products least flat unsigned
"""


@cache
def draft_tour():
    """A valid graph that needs 1.1 for its operators, types, fields and ranks."""
    return sketch("1.1", _DRAFT_TOUR)
