"""Names, types and parameters, spelt alike in the listing and the picture."""

import re
from collections.abc import Collection

from tosa_schema.ir import Node, Value
from tosa_schema.ir.graph import BRANCHES
from tosa_schema.ir.provenance import source_line
from tosa_schema.render import constants
from tosa_schema.text import listed, printable

_PLAIN_NAME = re.compile(r"[A-Za-z_][\w./:;-]*(?<!:)", re.ASCII)


def name(text: str) -> str:
    """In quotes, with escapes, unless it cannot be taken for anything but a name."""
    return text if _PLAIN_NAME.fullmatch(text) else repr(text)


def type_of(value: Value) -> str:
    if not value.declared:
        return "undeclared"
    if not value.has_shape and not value.shape:
        return f"{value.type}[unranked]"
    return value.type + listed(["?" if size == -1 else size for size in value.shape])


def literal(value: Value) -> str:
    return f"{type_of(value)}{{{constants.elements(value)}}}"


def operand_roles(node: Node) -> list[str | None]:
    """For each input, its name in the specification. The members of a list have none."""
    roles: list[str | None] = [*node.signature.inputs[: len(node.inputs)]]
    return roles + [None] * (len(node.inputs) - len(roles))


def operand(node: Node, role: str | None, value: Value, inline: Collection[Value]) -> str:
    """A parameter reads the same whether its version makes it an operand or an attribute."""
    if role not in node.signature.parameters:
        return literal(value) if value in inline else name(value.name)
    if value not in inline:
        return f"{role}={name(value.name)}"
    is_scalar = role in node.signature.scalars and value.size == 1
    return f"{role}={'{}' if is_scalar else '[{}]'}".format(constants.elements(value))


def attributes(node: Node) -> dict[str, str]:
    """The attributes as text, but for the names of branches, which are shown with them."""
    return {
        key: _setting(setting)
        for key, setting in node.attributes.items()
        if key not in node.branches
    }


def _setting(setting: object) -> str:
    if isinstance(setting, str):
        return name(setting)
    if isinstance(setting, bytes | memoryview):
        return constants.opaque(setting)
    if isinstance(setting, tuple | list):
        return constants.vector(setting)
    return constants.number(setting)


def branches(node: Node) -> list[str]:
    """The roles of the branches that exist."""
    return [role for role in BRANCHES.get(node.op, ()) if role in node.branches]


def source(node: Node) -> str | None:
    found = source_line(node.location)
    return found and f"{printable(found.file)}:{found.line}"
