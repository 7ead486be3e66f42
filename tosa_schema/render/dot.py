"""Graphs in Graphviz's language: a box for each operator, with its constants inside."""

import html
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PureWindowsPath

from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.graph import CONSTANTS
from tosa_schema.ir.lookup import block_title
from tosa_schema.ir.provenance import source_line
from tosa_schema.render import constants, words
from tosa_schema.render.outline import BlockView, Outline, Place
from tosa_schema.text import printable

_WIDTH = 44  # characters
_LONGEST_WORD = 60
_MOST_LINES = 24  # of one kind in a box; Graphviz refuses very long labels
_LONGEST_EDGE = 32  # operators passed; longer ones cannot be followed, and take minutes to lay out
_MOST_STRAIGHTENED = 1000  # rows of edges; the time that this takes grows as their square
_GREY = "#57606a"
_INK = {"error": "#cf222e", "warning": "#9a6700"}
_FILL = {"error": "#ffebe9", "warning": "#fff8c5", "operator": "#ddf4ff", "tensor": "#f6f8fa"}
_USUAL = {"false", "PROPAGATE"}  # settings that a picture can do without
_HEAD = f"""digraph tosa {{
graph [fontname=Helvetica, fontsize=11, compound=true, ranksep=0.25, labelloc=t, pad=0.1]
node [fontname=Helvetica, fontsize=10, shape=box, margin="0.12,0.05", height=0.3]
edge [fontname=Helvetica, fontsize=9, color="{_GREY}", arrowsize=0.7]"""


def dot(outlines: Sequence[Outline]) -> Iterator[str]:
    """The lines of one picture, in ASCII. Several graphs each get a frame."""
    yield from _HEAD.splitlines()
    identifiers: dict[object, str] = {}
    drawings = {outline: _Drawing(outline, identifiers) for outline in outlines}
    if sum(drawing.length_of_edges() for drawing in drawings.values()) > _MOST_STRAIGHTENED:
        yield "graph [nslimit=0, mclimit=0.2, splines=polyline]"
    for outline, drawing in drawings.items():
        if len(outlines) == 1:
            yield from drawing.lines()
        else:
            yield f"subgraph cluster_{drawing.id(outline)} {{"
            yield from drawing.lines()
            yield "}"
    yield "}"


def _text(text: str) -> str:
    """Graphviz reads markup, entities and its own backslash escapes in a label."""
    escaped = html.escape(printable(text)).replace("\\", "\\\\")
    return escaped.encode("ascii", "xmlcharrefreplace").decode()


def _short(text: str) -> str:
    half = _LONGEST_WORD // 2
    return text if len(text) <= _LONGEST_WORD else f"{text[: half - 3]}...{text[-half:]}"


def _capped(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "..."]


def _small(lines: Iterable[str], colour: str) -> list[str]:
    font = f'<font point-size="9" color="{colour}">'
    return [f"{font}{_text(line)}</font>" for line in _capped([*filter(None, lines)])]


def _packed(items: Iterable[str]) -> list[str]:
    """Several to a line, and none broken."""
    lines: list[str] = []
    for item in map(_short, items):
        if lines and len(lines[-1]) + len(item) < _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return lines


def _nth(kind: str, values: Sequence[Value], place: int) -> str:
    return f"{kind} {place}" if len(values) > 1 else kind


def _settings(node: Node) -> list[str]:
    """An operator's unusual attributes, and what it holds if it is a constant."""
    found = [f"{key}={text}" for key, text in words.attributes(node).items() if text not in _USUAL]
    held = (value for value in node.outputs if value.constant and node.op in CONSTANTS)
    return found + [constants.contents(value, with_checksum=False) for value in held]


def _rows(operators: Sequence[Node]) -> dict[Node | Value, int]:
    """About where Graphviz will put each operator, and the origin of each tensor."""
    rows: dict[Node | Value, int] = {}
    for node in operators:
        row = 1 + max((rows.get(value, 0) for value in node.reads()), default=0)
        rows |= dict.fromkeys((node, *node.outputs), row)
    # What only prepares an operand, such as a RESHAPE of weights, sinks to its first user.
    first_use: dict[Value, int] = {}
    for node in reversed(operators):
        uses = [first_use.pop(value) for value in node.outputs if value in first_use]
        row = min(uses) - 1 if uses else rows[node]
        rows |= dict.fromkeys((node, *node.outputs), row)
        for value in node.reads():
            first_use[value] = min(row, first_use.get(value, row))
    return rows | {value: row - 1 for value, row in first_use.items()}


class _Drawing:
    def __init__(self, outline: Outline, identifiers: dict[object, str]) -> None:
        self._outline, self._identifiers = outline, identifiers
        self._views = {block: outline.view(block) for block in outline.blocks()}
        self._calls: list[str] = []
        self._rows: dict[Node | Value, int] = {}
        for view in self._views.values():
            self._rows |= _rows(view.operators)

    def length_of_edges(self) -> int:
        """In rows. Graphviz has a point to place in each row that an edge passes."""
        return sum(
            length if (length := self._length(value, node)) <= _LONGEST_EDGE else 1
            for view in self._views.values()
            for node in view.operators
            for value in node.reads()
            if value not in view.attached
        )

    def _length(self, value: Value, user: Node) -> int:
        return max(self._rows[user] - self._rows[value], 1)

    def id(self, *thing: object) -> str:
        """Names from the file are never identifiers."""
        return self._identifiers.setdefault(thing, f"n{len(self._identifiers)}")

    def lines(self) -> Iterator[str]:
        outline = self._outline
        entry = outline.graph.entry
        yield f"label={self._label(_text(outline.heading()), [], None, entry)}"
        if not self._views:
            yield f'{self.id(outline, "empty")} [shape=none, label=""]'
        for block in self._views:
            if block is entry:
                yield from self._block(block)
                continue
            # Frames are not nested: branches may be shared, or call each other.
            title = _text(_short(words.name(block_title(block))))
            yield f"subgraph cluster_{self.id(block)} {{"
            yield f"label={self._label(f'<b>{title}</b>', [], block)}"
            yield f'labeljust=l; style="rounded,dashed"; color="{_GREY}"'
            yield from self._block(block)
            yield "}"
        yield from self._calls  # an edge would pull its ends into the frame that it stands in

    def _label(self, title: str, details: list[str], *places: Place) -> str:
        lines = [title, *_small(details, _GREY)]
        faults = [fault for place in places for fault in self._outline.faults.get(place, ())]
        for severity, colour in _INK.items():
            texts = [
                f"{f.severity} {f.code}: {f.message}" for f in faults if f.severity == severity
            ]
            wrapped = (textwrap.wrap(text[:1000], _WIDTH, max_lines=6) for text in _capped(texts))
            lines += _small([line for text in wrapped for line in text], colour)
        return f"<{'<br/>'.join(lines)}>"

    def _box(self, id: str, kind: str, title: str, details: list[str], *places: Place) -> str:
        found = {f.severity for place in places for f in self._outline.faults.get(place, ())}
        worst = next((severity for severity in _INK if severity in found), None)
        border = f'color="{_INK[worst]}", penwidth=2' if worst else f'color="{_GREY}"'
        style = "filled" if kind == "operator" else "filled,rounded"
        label = self._label(title, details, *places)
        return (
            f'{id} [label={label}, style="{style}", fillcolor="{_FILL[worst or kind]}", {border}]'
        )

    def _tensor(self, id: str, kind: str, value: Value, *places: Place) -> str:
        title = f"<b>{_text(_short(words.name(value.name)))}</b>"
        starts_set = value.variable is not None and value.data
        held = [constants.contents(value, with_checksum=False)] if starts_set else []
        return self._box(id, "tensor", title, [kind, *_packed(held)], *places)

    def _edge(self, tail: str, head: str, value: Value, role: str | None = None) -> str:
        text = _short(words.type_of(value)) if role is None else f"{role}: {words.type_of(value)}"
        if value.producer and len(value.producer.outputs) > 1:
            text += f" ({_short(words.name(value.name))})"
        return f"{tail} -> {head} [label=< {_text(text)} >]"

    def _block(self, block: Block) -> Iterator[str]:
        view = self._views[block]
        on_an_edge = {*view.outputs, *(v for node in view.operators for v in node.reads())}
        origins: dict[Value, str] = {}
        places = {value: place for place, value in enumerate(block.inputs)}
        # A branch is passed its inputs by position.
        inputs = [(_nth("input", block.inputs, places[value]), value) for value in view.inputs]
        for kind, value in (*inputs, *view.declarations()):
            if value not in origins:
                origins[value] = self.id(value)
                typed = kind if value in on_an_edge else f"{kind}: {_short(words.type_of(value))}"
                yield self._tensor(origins[value], typed, value, value)
        for node in view.operators:
            for value in node.outputs:
                origins.setdefault(value, self.id(node))
        for node in view.operators:
            yield from self._operator(node, view, origins)
        shown = set(view.outputs)
        for place, value in enumerate(block.outputs):
            if value not in shown:
                continue
            yield from self._left_out(value, origins)
            kind = _nth("output", block.outputs, place)
            yield self._tensor(self.id(block, place), kind, Value(value.name))
            yield self._edge(origins[value], self.id(block, place), value)
        # A call points at the frame, which Graphviz reaches only through something inside it.
        first = next(iter(origins.values()), None)
        if block is not self._outline.graph.entry:
            yield f"{self.id(block, 'door')} [shape=point, style=invis, height=0]"
            if first:
                yield f"{self.id(block, 'door')} -> {first} [style=invis, minlen=0]"

    def _left_out(self, value: Value, origins: dict[Value, str]) -> Iterator[str]:
        """A tensor that comes from beyond the neighbourhood."""
        if value not in origins:
            origins[value] = self.id(value)
            yield self._tensor(origins[value], "...", Value(value.name))

    def _operator(self, node: Node, view: BlockView, origins: dict[Value, str]) -> Iterator[str]:
        id, details, edges = self.id(node), [], []
        for place, role in enumerate(words.operand_roles(node)):
            value = node.inputs[place]
            caption = role or f"input {place - len(node.operands)}"
            if value not in view.attached:
                edges.append((caption, value))
            elif value in view.inline and role in node.signature.parameters:
                details.append(words.operand(node, role, value, view.inline))
            else:
                shown = words.literal(value) if constants.is_small(value) else words.type_of(value)
                details.append(f"{caption}: {shown}")
        details += _settings(node)
        lines = [*_packed(words.name(value.name) for value in node.outputs), *_packed(details)]
        if source := source_line(node.location):
            lines.append(_short(f"{PureWindowsPath(source.file).name}:{source.line}"))
        own = [value for value in node.outputs if origins[value] == id]
        yield self._box(id, "operator", f"<b>{node.op}</b>&nbsp; {node.index}", lines, node, *own)
        edges += [("captured", value) for value in dict.fromkeys(v for _, v in node.captures)]
        for caption, value in edges:
            yield from self._left_out(value, origins)
            tail = origins[value]
            if self._length(value, node) > _LONGEST_EDGE:
                tail = self.id(node, value)
                yield self._tensor(tail, "from above", Value(value.name))
            yield self._edge(tail, id, value, caption if len(edges) > 1 else None)
        for value in node.outputs:
            if origins[value] != id:  # a variable, or a tensor that is written twice
                yield self._edge(id, origins[value], value)
        self._point_at_branches(node, view)

    def _point_at_branches(self, node: Node, view: BlockView) -> None:
        id = self.id(node)
        for role in words.branches(node):
            branch = node.branches[role]
            if branch in self._views and branch is not self._outline.graph.entry:
                frame = "" if branch is view.block else f"lhead=cluster_{self.id(branch)}, "
                self._calls.append(
                    f'{id} -> {self.id(branch, "door")} [{frame}style=dashed, label=" {role} "]'
                )
