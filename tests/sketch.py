"""Graphs of any version from a few lines of text, faulty ones included.

input x INT8[1,4]
const w INT8[2,4] 1 -2          the values repeat to fill the shape
const s BS32_FP8UE8M0_FP4E2M1[32] 3     block-scaled: the scales are 1, 2, 4, 1, ...
variable v FP32[2] 0.5
y INT8[1,4] = NEGATE x | Negate input1_zp=3
v = IDENTITY y                  an output that is declared already
output y
block then                      or: region then
"""

import ast
import math
import re

import numpy as np

from tosa_schema.codec.arrays import pack
from tosa_schema.models import graph_class
from tosa_schema.spec.dtypes import BLOCK, BLOCK_SHAPE, SCALE_TYPE, SCALED
from tosa_schema.spec.versions import traits


def sketch(version, text):
    regions = []
    for line in ["region main", *filter(None, map(str.strip, text.splitlines()))]:
        word, *rest = line.split()
        if word == "region":
            regions.append({"name": rest[0], "blocks": []})
        if word in ("region", "block"):
            block = {"name": rest[0], "operators": [], "tensors": [], "inputs": [], "outputs": []}
            regions[-1]["blocks"].append(block)
        else:
            _add(block, line, version)
    root = graph_class(version)
    if traits(version).shape_list:
        for region in regions:
            for block in region["blocks"]:
                _move_shapes(block)
    return root(regions=regions) if traits(version).regions else root(blocks=regions[0]["blocks"])


def _add(block, line, version):
    word, *rest = line.split()
    if word == "output":
        block["outputs"] += rest
    elif word == "input":
        block["inputs"].append(_declare(block, version, *rest))
    elif word == "variable":
        _declare(block, version, *rest, variable=True)
    elif word == "const":
        is_shape = rest[1].startswith("SHAPE") and traits(version).shape_operands
        kind, table = ("CONST_SHAPE", "ConstShape") if is_shape else ("CONST", "Const")
        table = table if traits(version).own_tables else ""
        _add(block, f"{_declare(block, version, *rest)} = {kind} | {table}", version)
    else:
        results, _, call = f" {line}".partition(" = ")
        call, _, attribute = call.partition("|")
        kind, *inputs = call.split()
        declarations = filter(None, map(str.split, results.split(", ")))
        outputs = [_declare(block, version, *words) for words in declarations]
        operator = {"op": kind, "inputs": inputs, "outputs": outputs}
        if attribute.strip():
            table, *settings = attribute.split()
            operator["attribute_type"] = f"{table}Attribute"
            operator["attribute"] = dict(map(_setting, settings))
        block["operators"].append(operator)


def _declare(block, version, name, declaration=None, *values, **flags):
    if declaration:
        type, sizes = re.fullmatch(r"(\w+)(\[.*\])", declaration).groups()
        shape = ast.literal_eval(sizes)
        tensor = {"name": name, "type": type, "shape": shape, **flags}
        if values:
            filled = np.resize([float(value) for value in values], math.prod(shape))
            tensor["data"] = pack(filled, type, version)
        if type in SCALED.values():
            tensor.update(type=type.split("_")[-1], scale_type=SCALE_TYPE, block_shape=BLOCK_SHAPE)
            scales = np.resize([1.0, 2.0, 4.0], math.prod(shape) // BLOCK if values else 0)
            tensor["scale_data"] = pack(scales, SCALE_TYPE, version)
        block["tensors"].append(tensor)
    return name


def _setting(text):
    name, _, value = text.partition("=")
    if packed := re.fullmatch(r"(\w+)\((.*)\)", value):  # FP32(1.5) is the bytes of that value
        return name, pack(np.array(float(packed[2])), packed[1], "1.0")
    try:
        return name, ast.literal_eval(value)
    except ValueError:
        return name, value


def _move_shapes(block):
    shapes = [tensor for tensor in block["tensors"] if tensor["type"] == "SHAPE"]
    block["tensors"] = [tensor for tensor in block["tensors"] if tensor not in shapes]
    block["shapes"] = [
        {"name": shape["name"], "rank": shape["shape"][0], "data": shape.get("data")}
        for shape in shapes
    ]


def blocks_of(graph):
    if hasattr(graph, "blocks"):
        return list(graph.blocks)
    return [block for region in graph.regions for block in region.blocks]


def kinds(graph):
    """The operators of all blocks, without the constants."""
    found = [operator.op for block in blocks_of(graph) for operator in block.operators]
    return [kind for kind in found if not kind.startswith("CONST")]


def operator(graph, kind):
    return next(op for block in blocks_of(graph) for op in block.operators if op.op == kind)


def tensor(graph, name):
    return next(t for block in blocks_of(graph) for t in block.tensors if t.name == name)
