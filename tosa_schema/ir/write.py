"""From the normalized graph to the models of its version. Faults are written as they are."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from pydantic import ValidationError

from tosa_schema.codec.layout import Fields, fields_of
from tosa_schema.errors import UsageError
from tosa_schema.ir.attributes import element_type, parameter_fields, unstorable, write_attributes
from tosa_schema.ir.graph import Block, NormalizedGraph
from tosa_schema.ir.node import Node
from tosa_schema.ir.value import Value
from tosa_schema.models import Graph, graph_class, models_of
from tosa_schema.spec.dtypes import DTYPES, SCALE_TYPE
from tosa_schema.spec.versions import traits
from tosa_schema.text import quoted

_PLAIN = frozenset({bool, int, str})


def write(graph: NormalizedGraph) -> Graph:
    """The graph under its own version and stamp, with the operators in the order of `nodes`.

    Raises `UsageError` if an edit has left something that the version has no place for.
    """
    version = graph.version
    root: Fields = {"version": graph.stamp._asdict()}
    if traits(version).regions:
        root["regions"] = [
            {"name": region[0].region, "blocks": [_block(block, version) for block in region]}
            for region in graph.regions
        ]
    else:
        root["blocks"] = [_block(block, version) for block in graph.blocks]
    try:
        return graph_class(version).model_validate(root)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        where = ".".join(map(str, fault["loc"]))
        raise UsageError(f"{version} cannot hold {where}: {fault['msg']}") from None


def _block(block: Block, version: str) -> Fields:
    tables = _Tables(version)
    fields: Fields = {
        "name": block.name,
        "operators": [_operator(node, version, tables) for node in block.nodes],
        "tensors": [],
        "inputs": [value.name for value in block.inputs],
        "outputs": [value.name for value in block.outputs],
    }
    if traits(version).shape_list:
        fields["shapes"] = []
    for value in (*block.values.values(), *map(block.values.__getitem__, block.duplicates)):
        if not value.declared or value.captured:
            continue
        data = value.data if value.data or value.constant else None
        if "shapes" in fields and _is_plain_shape(value):
            fields["shapes"].append({"name": value.name, "rank": value.size, "data": data})
        else:
            fields["tensors"].append({**_tensor(value, version), "data": data})
    return fields


def _is_plain_shape(value: Value) -> bool:
    is_vector = value.type == "SHAPE" and len(value.shape) == 1
    return is_vector and value.size >= 0 and value.variable is None


@cache
def _type_names(version: str) -> dict[str, str]:
    """The types that a version calls otherwise than `DTYPES` does."""
    return next(f.synonyms for f in fields_of(models_of(version).TosaTensor) if f.name == "type")


def _tensor(value: Value, version: str) -> Fields:
    type = _type_names(version).get(value.type, value.type)
    fields: Fields = {"name": value.name, "shape": value.declared_shape, "type": type}
    if value.block_shape:
        fields["type"] = DTYPES[type].element
        fields["scale_type"], fields["block_shape"] = SCALE_TYPE, value.block_shape
    elif value.stray_scaling:
        fields["scale_type"], fields["block_shape"] = value.stray_scaling
    if value.scale_data:
        fields["scale_data"] = value.scale_data
    if not value.has_shape and not value.shape:
        fields["is_unranked"] = True
    if value.variable is not None:
        fields["variable"] = True
        if value.names_variable or value.variable != value.name:
            fields["variable_name"] = value.variable
    return fields


class _Tables:
    """Makes one attribute table for new operators that are alike, as most of a long graph's are."""

    def __init__(self, version: str) -> None:
        self._version = version
        self._classes = models_of(version).TosaOperator.attribute_tables()
        self._made: dict[tuple[object, ...], object] = {}

    def of(self, node: Node) -> object:
        if (
            node.stored
            or node.table not in self._classes
            or not _is_plain(node.attributes.values())
        ):
            return _attribute(node, self._version)
        shape = node.outputs[0].shape if node.outputs else ()
        held = element_type(node.inputs, node.outputs)
        key = (node.op, node.table, shape, held, *node.attributes.items())
        if (table := self._made.get(key)) is None:
            table = _attribute(node, self._version)
            with suppress(ValidationError):  # that of the whole graph says where it is
                table = self._classes[node.table].model_validate(table)
            self._made[key] = table
        return table


def _is_plain(values: Iterable[object]) -> bool:
    """Whether equal values are stored alike, which floats are not: -0.0 equals 0.0."""
    for value in values:
        if not _PLAIN.issuperset(map(type, value if type(value) is tuple else (value,))):
            return False
    return True


def _operator(node: Node, version: str, tables: _Tables) -> Fields:
    fields: Fields = {
        "op": node.op,
        "inputs": [value.name for value in node.inputs],
        "outputs": [value.name for value in node.outputs],
        "attribute_type": node.table,
        "attribute": tables.of(node),
    }
    if node.location is not None and traits(version).locations:
        fields["location"] = {"text": node.location}
    return fields


def _attribute(node: Node, version: str) -> Fields | None:
    """The table that was read, with the parameters that have changed since."""
    table, read = node.stored or (None, {})
    if type(table).__name__ == node.table:
        kept = vars(table)
    else:
        kept, read = _unread_fields(node, version), {}
    changed = {
        name: value
        for name, value in node.attributes.items()
        if value is not read.get(name) and name not in node.signature.parameters
    }
    if changed:
        held = element_type(node.inputs, node.outputs)
        if node.table == node.signature.table and (
            lost := unstorable(node.op, changed, held, version)
        ):
            value = quoted(str(changed[lost[0]]))
            raise UsageError(f"{version} cannot hold {node.op} with the {lost[0]} {value}")
        kept = kept | write_attributes(node.table, changed, held, version)
    return None if node.table == "NONE" else kept


def _unread_fields(node: Node, version: str) -> Fields:
    """Readers expect a vector in a field that an operand or the output's shape has replaced."""
    fields = parameter_fields(node.table, version)
    vectors: Fields = dict.fromkeys(node.signature.parameters, ())
    vectors["output_shape"] = node.outputs[0].shape if node.outputs else ()
    return {
        field.name: vector
        for name, vector in vectors.items()
        for field in fields.get(name, ())
        if field.repeated
    }
