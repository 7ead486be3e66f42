"""From recorded steps to the tables of 1.0 or 0.90, and through the migrations to any version."""

import struct
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tosa_schema.builder.program import NEW, OLD, Form, Scope, Step, Tensor
from tosa_schema.codec.arrays import pack
from tosa_schema.codec.layout import Fields, fields_of
from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.ir.attributes import RENAMED
from tosa_schema.migrations import migrate
from tosa_schema.migrations.draft import Names
from tosa_schema.migrations.route import refusal
from tosa_schema.migrations.unsigned import SIGNED
from tosa_schema.models import Graph, graph_class, v0_90, v1_0
from tosa_schema.spec.dtypes import ALL_FLOATS, FP8
from tosa_schema.spec.signatures import signature
from tosa_schema.spec.stamps import parse_version
from tosa_schema.text import quoted

_TABLES = {NEW: v1_0.TosaOperator.attribute_tables, OLD: v0_90.TosaOperator.attribute_tables}
_ELEMENT_FIELDS = {"min_val": "min", "max_val": "max", "pad_const": "pad_const"}


def write(main: Scope, names: Iterable[str], to: str) -> Graph:
    """`names` are those that the user gave."""
    version, _ = parse_version(to)
    try:
        if version != NEW and all(OLD in step.forms for step in main.all_steps()):
            file = _File(OLD, names)
            graph = file.graph(main)
            if not file.fp8_types:
                return migrate(graph, to)
        return migrate(_newest(main, names), to)
    except MigrationError as error:
        raise refusal(f"{to} cannot hold the graph", error.obstacles) from None


def _newest(main: Scope, names: Iterable[str]) -> Graph:
    feature, versions = "a shape as an output", "only 0.80 and 0.90 can hold it"
    shapes = [f"output {quoted(tensor.name)}" for tensor in main.outputs if tensor.type == "SHAPE"]
    if shapes:
        raise MigrationError("", [Obstacle(where, feature, versions) for where in shapes])
    if all(NEW in step.forms for step in main.all_steps()):
        return _File(NEW, names).graph(main)
    # Neither version has all the steps. Those of 0.90 migrate, with stand-ins for the others.
    file = _File(OLD, names, upgrading=True)
    return file.without_stand_ins(migrate(file.graph(main), NEW))


class _File:
    def __init__(self, version: str, names: Iterable[str], *, upgrading: bool = False) -> None:
        self.version = version
        self.signless = version == NEW or upgrading
        self.fresh = Names([*names, "main"]).fresh
        self.names: dict[Tensor, str] = {}
        self.blocks: list[Fields] = []
        self.fp8_types: dict[str, str] = {}
        """The FP8 tensors, which INT8 ones stand in for in 0.90."""
        self.stand_ins: dict[tuple[str, ...], Fields] = {}
        """By the name and outputs of a CUSTOM, the operators and shapes that it stands for."""

    def name(self, tensor: Tensor, base: str = "value") -> str:
        if tensor not in self.names:
            self.names[tensor] = tensor.name or self.fresh(base)
        return self.names[tensor]

    def graph(self, main: Scope) -> Graph:
        self.add_block(main, "main")
        regions = [{"name": "main", "blocks": self.blocks}]
        if self.version == NEW:
            regions = [{"name": block["name"], "blocks": [block]} for block in self.blocks]
        return graph_class(self.version).model_validate({"regions": regions})

    def add_block(self, scope: Scope, name: str) -> str:
        block = _Block(self, scope, self.version)
        self.blocks.append(block.fields)
        block.fields["name"] = name
        block.fields["inputs"] = [block.declare(tensor, "argument") for tensor in scope.inputs]
        for step in scope.steps:
            block.add_step(step)
        block.fields["outputs"] = [block.use(tensor) for tensor in scope.outputs]
        return name

    def without_stand_ins(self, graph: Graph) -> Graph:
        root = graph.model_dump()
        for block in (block for region in root["regions"] for block in region["blocks"]):
            operators: list[Fields] = []
            for operator in block["operators"]:
                key = (operator["attribute"].get("operator_name"), *operator["outputs"])
                real = self.stand_ins.get(key, {"operators": [operator], "shapes": []})
                operators += real["operators"]
                block["shapes"] += tuple(real["shapes"])
            block["operators"] = operators
            for tensor in block["tensors"]:
                tensor["type"] = self.fp8_types.get(tensor["name"], tensor["type"])
        return graph_class(NEW).model_validate(root)


class _Block:
    def __init__(self, file: _File, scope: Scope, version: str) -> None:
        self.file, self.scope, self.version = file, scope, version
        self.declared: set[Tensor] = set()
        self.fields: Fields = {"operators": [], "tensors": []}
        if version == NEW:
            self.fields["shapes"] = []

    def declare(self, tensor: Tensor, base: str, *, with_data: bool = False) -> str:
        name = self.file.name(tensor, base)
        if tensor in self.declared:
            return name
        self.declared.add(tensor)
        data = tensor.data if with_data else None
        if tensor.type == "SHAPE" and self.version == NEW:
            self.fields["shapes"].append({"name": name, "rank": tensor.size, "data": data})
            return name
        type = SIGNED.get(tensor.type, tensor.type) if self.file.signless else tensor.type
        if self.version == OLD and type in FP8:
            self.file.fp8_types[name], type = type, "INT8"
        if self.version == OLD and type == "BF16" and data:
            data = pack(np.asarray(tensor.array()), type, OLD)
        fields: Fields = {"name": name, "shape": tensor.shape, "type": type, "data": data}
        if tensor.variable is not None:
            # Before 1.0 the name is left out, so that the readers of 0.80.0 take the file.
            fields |= {"variable": True, "variable_name": name if self.version == NEW else None}
        self.fields["tensors"].append(fields)
        return name

    def use(self, tensor: Tensor, base: str = "const") -> str:
        """The name of an operand. A constant or shape is written where it is first needed."""
        if tensor in self.declared or not tensor.constant:
            return self.declare(tensor, base)
        arithmetic = tensor.step.forms.get(self.version) if tensor.step else None
        if arithmetic and all(t.scope in (None, self.scope) for t in arithmetic.inputs):
            self._add(arithmetic, [tensor])
        else:
            self.declare(tensor, base, with_data=True)
            self._add(Form("CONST_SHAPE" if tensor.type == "SHAPE" else "CONST", (), {}), [tensor])
        return self.file.name(tensor)

    def add_step(self, step: Step) -> None:
        if step.form.op == "VARIABLE":
            self.declare(step.outputs[0], "", with_data=bool(step.outputs[0].data))
            if self.version == OLD or not step.outputs[0].step:
                return
        if self.version not in step.forms:
            self._add_stand_in(step)
            return
        form = step.forms[self.version]
        branches = {
            role: self.file.add_block(scope, self.file.fresh(role))
            for role, scope in step.branches.items()
        }
        self._add(form._replace(attributes=form.attributes | branches), step.outputs)

    def _add_stand_in(self, step: Step) -> None:
        # Each shape gets a twin, as the migration may drop one that it sees no use for.
        inputs = [t.twin() if t.type == "SHAPE" else t for t in step.form.inputs]
        tensors = tuple(tensor for tensor in inputs if tensor.type != "SHAPE")
        name = self.file.fresh("stand_in")
        self._add(Form("CUSTOM", tensors, {"operator_name": name}), step.outputs, step.form.op)
        real = _Block(self.file, self.scope, NEW)
        real.declared.update(self.declared)
        real._add(step.form._replace(inputs=tuple(inputs)), step.outputs)
        self.file.stand_ins[name, *map(self.file.name, step.outputs)] = real.fields

    def _add(self, form: Form, outputs: Sequence[Tensor], named_after: str = "") -> None:
        roles = signature(form.op, self.version)
        bases = dict(enumerate(roles.inputs)) if roles.parameters else {}
        inputs = [self.use(tensor, bases.get(i, "const")) for i, tensor in enumerate(form.inputs)]
        operator: Fields = {
            "op": form.op,
            "inputs": inputs,
            "outputs": [self.declare(t, (named_after or form.op).lower()) for t in outputs],
        }
        if roles.table != "NONE":
            values = _stored(form, outputs, self.version)
            names = [field.name for field in fields_of(_TABLES[self.version]()[roles.table])]
            found = {name: values.get(RENAMED.get(name, name)) for name in names}
            operator["attribute_type"] = roles.table
            operator["attribute"] = {name: v for name, v in found.items() if v is not None}
        self.fields["operators"].append(operator)


def _stored(form: Form, outputs: Sequence[Tensor], version: str) -> dict[str, Any]:
    """The attributes, with those that a version encodes in its own way."""
    values = dict(form.attributes)
    for name in values.keys() & _ELEMENT_FIELDS.keys():
        number, type, stem = values.pop(name), form.inputs[0].type, _ELEMENT_FIELDS[name]
        if version == NEW:
            values[name] = pack(np.array(number), type, NEW)
        else:
            values[f"{stem}_int"] = 0 if type in ALL_FLOATS else int(number)
            values[f"{stem}_fp"] = struct.pack("<f", number if type in ALL_FLOATS else 0)
    values["double_round"] = values.get("rounding_mode") == "DOUBLE_ROUND"
    values["output_shape"] = outputs[0].shape if outputs else None
    values["padding"] = ()  # 0.90 keeps the field, and its readers expect a vector
    return values
