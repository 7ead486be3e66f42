"""An operator of a valid graph, with the edits from which faults are made in any version."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tosa_schema.codec.arrays import pack
from tosa_schema.codec.layout import Fields
from tosa_schema.ir import Value, normalize
from tosa_schema.ir.attributes import RENAMED
from tosa_schema.models import Graph
from tosa_schema.spec.dtypes import ALL_FLOATS
from tosa_schema.spec.tensors import Shape
from tosa_schema.spec.versions import between
from tosa_schema.strategies.drawing import integers


def _editable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _editable(item) for key, item in value.items()}
    return [_editable(item) for item in value] if isinstance(value, tuple) else value


class Victim:
    """The last `op` of the main block. Nothing uses its results, so edits reach no other."""

    def __init__(self, draw: st.DrawFn, graph: Graph, op: str) -> None:
        self.draw, self.version, self._class = draw, graph.VERSION, type(graph)
        entry = normalize(graph).entry
        assert entry
        self.node = max((node for node in entry.nodes if node.op == op), key=lambda n: n.index)
        self.root: Fields = _editable(graph.model_dump())
        regions = self.root.get("regions", [self.root])
        self.blocks: list[Fields] = [block for region in regions for block in region["blocks"]]
        self.block = self.blocks[0]
        self.operator: Fields = self.block["operators"][self.node.index]
        self._added = 0

    def graph(self) -> Graph:
        return self._class.model_validate(self.root)

    def integer(self, least: int, greatest: int) -> int:
        return self.draw(integers(least, greatest))

    def some(self) -> int:
        """By how much a number is wrong."""
        return self.integer(1, 4)

    @property
    def first(self) -> Value:
        return self.node.inputs[0]

    @property
    def rank(self) -> int:
        return len(self.first.shape)

    def __getitem__(self, name: str) -> Any:
        return self.node.parameters[name]

    def tensor(self, name: str) -> Fields:
        tensors: list[Fields] = self.block["tensors"]
        return next(tensor for tensor in tensors if tensor["name"] == name)

    def result(self) -> Fields:
        return self.tensor(self.operator["outputs"][0])

    def branch(self, role: str) -> Fields:
        return next(block for block in self.blocks if block["name"] == self[f"{role}_graph"])

    def declare(
        self, type: str, shape: Sequence[int], block: Fields | None = None, **fields: Any
    ) -> str:
        self._added += 1
        name, block = f"planted-{self._added}", block or self.block
        type = "FLOAT" if (type, self.version) == ("FP32", "0.41") else type
        if type == "SHAPE" and "shapes" in block:
            block["shapes"].append({"name": name, "rank": shape[0], **fields})
        else:
            block["tensors"].append({"name": name, "type": type, "shape": list(shape), **fields})
        return name

    def new_input(self, type: str, shape: Sequence[int], block: Fields | None = None) -> str:
        (block or self.block)["inputs"].append(name := self.declare(type, shape, block))
        return name

    def new_constant(self, type: str, shape: Sequence[int], data: bytes | None) -> str:
        name = self.declare(type, shape, data=data)
        op, table = ("CONST_SHAPE", "ConstShape") if type == "SHAPE" else ("CONST", "Const")
        operator: Fields = {"op": op, "inputs": [], "outputs": [name]}
        if between(self.version, "1.0"):
            operator |= {"attribute_type": f"{table}Attribute", "attribute": {}}
        self.block["operators"].insert(0, operator)
        return name

    def replace(self, index: int, type: str | None = None, shape: Shape | None = None) -> None:
        """Put a new graph input of another type or shape in the place of an operand."""
        old = self.node.inputs[index]
        name = self.new_input(type or old.type, old.shape if shape is None else shape)
        self.operator["inputs"][index] = name

    def resize(self, index: int, axis: int, size: int | None = None) -> None:
        """Give an operand this size in an axis, or a larger one than it has."""
        shape = list(self.node.inputs[index].shape)
        shape[axis] = size or shape[axis] + self.some()
        self.replace(index, shape=tuple(shape))

    def grow_result(self, *axes: int) -> None:
        """Declare the result larger in one of these axes, or in any."""
        shape = self.result()["shape"]
        choices = axes or range(len(shape))
        shape[choices[self.integer(0, len(choices) - 1)]] += self.some()

    def set(self, **parameters: Any) -> None:
        """Set parameters by their 1.0 names, wherever the version keeps them."""
        for name, value in parameters.items():
            if name in self.node.signature.parameters:
                type, array = self.node.operands[name].type, np.ravel(value)
                constant = self.new_constant(type, array.shape, pack(array, type, self.version))
                self.operator["inputs"][self.node.signature.inputs.index(name)] = constant
                continue
            table = self.operator["attribute"]
            table[next(field for field in table if RENAMED.get(field, field) == name)] = value

    def set_entry(self, name: str, value: int, step: int = 1, first: int = 0) -> None:
        """Set one entry of a vector, among every `step`th from `first`."""
        entries = list(self[name])
        entries[first + step * self.integer(0, (len(entries) - first - 1) // step)] = value
        self.set(**{name: entries})

    def set_bounds(self, least: float, greatest: float) -> None:
        """Of a CLAMP."""
        type, table = self.first.type, self.operator["attribute"]
        for end, bound in (("min", least), ("max", greatest)):
            if f"{end}_val" in table:
                table[f"{end}_val"] = pack(np.array(bound), type, self.version)
            elif type not in ALL_FLOATS:
                table[f"{end}_int"] = bound
            elif isinstance(table[f"{end}_fp"], float):
                table[f"{end}_fp"] = bound
            else:
                table[f"{end}_fp"] = pack(np.array(bound), "FP32", self.version)

    def make_rescale(self, source: str, result: str, **parameters: Any) -> None:
        """Turn a RESCALE into a plain one between two types, then set some parameters."""
        flags = {"input_unsigned": False, "output_unsigned": False}
        types = {"input_zp": source, "output_zp": result, "multiplier": "INT16", "shift": "INT8"}
        if parameters.get("scale32"):
            types["multiplier"] = "INT32"
        for name in self.node.signature.parameters:
            self.node.operands[name] = Value(name, types[name])
        self.replace(0, source)
        self.result()["type"] = result
        plain = {"multiplier": [1], "shift": [30], "input_zp": 0, "output_zp": 0}
        self.set(
            scale32=False, per_channel=False, **(flags if between(self.version, "0.80") else {})
        )
        self.set_rounding(double=parameters.pop("double_round", False))
        self.set(**{**plain, **parameters})

    def set_rounding(self, *, double: bool) -> None:
        if between(self.version, "1.0"):
            self.set(rounding_mode="DOUBLE_ROUND" if double else "SINGLE_ROUND")
        else:
            self.set(double_round=double)
