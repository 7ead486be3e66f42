"""Puts the operators of an edited graph in the places of the operations that they replace."""

from collections.abc import Iterable, Sequence

from tosa_schema.errors import MigrationError
from tosa_schema.ir import Node, Value
from tosa_schema.ir.graph import CONSTANTS, producers
from tosa_schema.legalizing.text.matching import Matching
from tosa_schema.legalizing.text.quantized import quantized_elements, with_element
from tosa_schema.legalizing.text.signature import retype_function
from tosa_schema.limits import Limits
from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.migrating.splice.statements import ref_of
from tosa_schema.migrating.splice.survey import Survey, is_constant
from tosa_schema.mlir.elements import is_quantized
from tosa_schema.mlir.printing import Body, operator_text
from tosa_schema.mlir.read import FunctionGraph
from tosa_schema.mlir.spellings import Ref, Spelled, Written
from tosa_schema.mlir.syntax import Operation, Span, Type
from tosa_schema.mlir.write.blocks import BlockWriter, Line, ModuleState
from tosa_schema.mlir.write.module import refusal


class Splicer(BlockWriter):
    """A new value takes the `%name` and type of the one that it replaces, so its users stay."""

    def __init__(
        self, function: FunctionGraph, match: Matching, survey: Survey, edits: Edits, limits: Limits
    ) -> None:
        super().__init__(ModuleState(survey.llvm, limits, survey.names), match.new, "")
        self._function, self._match, self._survey, self._edits = function, match, survey, edits
        self._own = function.entry.function
        assert self._own.body
        self._return = self._own.body.blocks[0].operations[-1]
        self._removed = [op for op in match.removed if op is not self._return]
        self._removed.sort(key=lambda operation: operation.start)
        twins = set(match.twins.values())
        self._changed = [node for node in match.new.nodes if node not in twins]
        self._current = self._return
        self._spelled = self._old_refs()
        self._reserved: dict[Value, Ref] = {}
        self._quantized: dict[Value, str] = {}
        self._written: set[Node] = set()

    def splice(self) -> None:
        """Raises `MigrationError` for an edit that cannot be made in place."""
        self._check()
        self._bind_what_stays()
        self._quantized = quantized_elements(self._changed, self._kept_types())
        self._module.used |= (wanted := self._still_read())
        chunks = {operation: self._replacement(operation, wanted) for operation in self._removed}
        self._begin(self._return)
        self._write(node for node in self._changed if node.op not in CONSTANTS)
        if self._has_new_return():
            self._write(producers(self._block.outputs))
            self._rewrite_return([self._refs[value] for value in self._block.outputs])
        tail = self._lines
        # Only now is it known which constants are read.
        for operation, lines in chunks.items():
            self._replace(operation, lines, wanted)
        self._begin(self._return)
        if text := self._text(tail):
            self._edits.insert(self._return.start, text + self._new_line)
        if self._module.obstacles:
            raise refusal(self._survey.llvm, list(self._module.obstacles))

    def _old_refs(self) -> dict[Value, Ref]:
        """The name and type that the text gives each old value."""
        types = {(one.start, one.name): one.type for one in self._own.arguments}
        as_read: dict[str, Type] = {}  # for the results of a form that the parser skips
        for op in self._own.operation.walk():
            as_read |= zip(op.operands, op.operand_types, strict=False)
            pairs = zip(op.results, op.result_types, strict=False)
            types |= {(op.start, name): type for name, type in pairs}
        places = {v: self._function.values.get(name) for name, v in self._match.old.values.items()}
        found = {v: (at[1], types.get(at) or as_read.get(at[1])) for v, at in places.items() if at}
        return {value: ref_of(name, type) for value, (name, type) in found.items() if type}

    def _check(self) -> None:
        span = self._own.operation.span
        changed = self._changed + [node for op in self._removed for node in self._match.nodes[op]]
        if any(v.variable is not None for node in changed for v in node.inputs + node.outputs):
            raise MigrationError("an access to a variable changes")
        for operation in self._removed:
            if not span.start <= operation.start < span.end:
                raise MigrationError("a function that it calls would have to change for this call")
            types = (type for inner in operation.walk() for type in inner.result_types)
            if operation.regions and any(map(is_quantized, types)):
                raise MigrationError(f"{operation.name} changes, and has quantized types")

    def _bind_what_stays(self) -> None:
        for old, new in zip(self._match.old.inputs, self._block.inputs, strict=True):
            if ref := self._spelled.get(old):
                self._refs[new] = ref if _is_alike(old, new) else self._plain(new, ref.name)
        for old_node, node in self._match.twins.items():
            refs = [self._spelled.get(value) for value in old_node.outputs]
            if all(refs):
                self._refs.update(zip(node.outputs, filter(None, refs), strict=True))
                self._written.add(node)
            if refs and refs[0] and node.op in CONSTANTS:
                self._module.constants[refs[0].name] = node.outputs[0]

    def _kept_types(self) -> dict[Value, Ref]:
        """The new values whose type the old text decides."""
        pairs = (pair for operation in self._removed for pair in self._successors(operation))
        kept = {new: self._spelled[old] for old, new in pairs if _is_alike(old, new)}
        return kept | self._refs

    def _successors(self, operation: Operation) -> list[tuple[Value, Value]]:
        """Each result that the text names, with the value that takes its place."""
        results = [value for node in self._match.nodes[operation] for value in node.outputs]
        pairs = [(old, new) for old in results if (new := self._match.successors.get(old))]
        return [(old, new) for old, new in pairs if old in self._spelled]

    def _still_read(self) -> set[str]:
        """The names that the operations which stay have as operands."""
        gone = {inner for operation in self._removed for inner in operation.walk()}
        gone |= {self._return} if self._has_new_return() else set()
        return {name for op in self._own.operation.walk() if op not in gone for name in op.operands}

    def _has_new_return(self) -> bool:
        pairs = zip(self._match.old.outputs, self._block.outputs, strict=True)
        several = {name for op in self._removed if len(op.results) > 1 for name in op.results}
        return not all(_is_alike(*pair) for pair in pairs) or bool(
            several & {*self._return.operands}
        )

    def _replacement(self, operation: Operation, wanted: set[str]) -> list[Line]:
        """The lines that give the successors of its results."""
        self._begin(operation)
        pairs = self._successors(operation)
        for old, new in pairs:
            ref = self._spelled[old]
            if len(operation.results) == 1:
                alike = _is_alike(old, new)
                self._reserved.setdefault(new, ref if alike else self._plain(new, ref.name))
        self._write(producers(new for _, new in pairs))
        for old, new in pairs:
            if (ref := self._spelled[old]).name in wanted and self._load(new).name != ref.name:
                self._emit(Spelled("IDENTITY", (self._load(new),), (ref,), {}))
        return self._lines

    def _begin(self, operation: Operation) -> None:
        separator = self._edits.separator(operation.start)
        if separator != self._new_line:  # another region, which may not see the constants
            self._made = {}
        self._current, self._new_line, self._lines = operation, separator, []

    def _write(self, nodes: Iterable[Node]) -> None:
        """Write operators that have no text yet, and those that they need."""
        pending, found = list(nodes), []
        while pending:
            if (node := pending.pop()) not in self._written:
                self._written.add(node)
                found.append(node)
                pending += producers(node.inputs)
        for node in sorted(found, key=lambda node: node.index):
            (self._define if node.op in CONSTANTS else self._operator)(node)

    def _load(self, value: Value, node: Node | None = None, into: Value | None = None) -> Ref:
        if value not in self._refs:
            raise MigrationError(f"a new operator reads {value.name}, which has no name here")
        return self._refs[value]

    def _new(self, value: Value, hint: str | None = None) -> Ref:
        ref = self._reserved.get(value) or super()._new(value, hint)
        return with_element(ref, self._quantized[value]) if value in self._quantized else ref

    def _plain(self, value: Value, name: str) -> Ref:
        return super()._new(value)._replace(name=name)

    def _printed(self, written: Written, node: Node | None, bodies: Sequence[Body]) -> str:
        """In the form of the old operation, with its location and its other attributes."""
        old, text = self._current, self._edits.text
        spelled = self._survey.spelled.get(old) if written.name == old.name else None
        entries = old.entries if spelled else {}
        foreign = [
            text[slice(*entries[name].span)] for name in (spelled.foreign if spelled else ())
        ]
        form = self._survey.form_of(old)
        printed = operator_text(written, self._survey.llvm, form, bodies, foreign, self._new_line)
        return printed + text[old.body_end : old.end]

    def _text(self, lines: list[Line]) -> str:
        self._lines = lines
        return "".join(self.pieces()).lstrip()

    def _replace(self, operation: Operation, lines: list[Line], wanted: set[str]) -> None:
        self._begin(operation)
        if text := self._text(lines):
            self._edits.replace(operation.span, self._edits.comments(operation.span) + text)
        elif not (is_constant(operation) and operation.results[0] in wanted):  # by a branch
            self._edits.remove_statement(operation.span)

    def _rewrite_return(self, results: Sequence[Ref]) -> None:
        old = self._return
        if self._function.foreign or len(results) != len(old.operands):
            raise MigrationError("a result changes its type, in a function with other dialects")
        self._module.used.update(ref.name for ref in results)
        names, types = (", ".join(part) for part in zip(*(ref[:2] for ref in results), strict=True))
        is_custom = old.form == "custom"
        text = f" {names} : {types}" if is_custom else f"({names}) : ({types}) -> ()"
        self._edits.replace(Span(old.name_span.end, old.body_end), text)

    def retype(self) -> None:
        """Give the function the types of the new inputs and outputs."""
        given = {
            self._refs[v].name: self._refs[v].text for v in self._block.inputs if v in self._refs
        }
        arguments = [given.get(one.name) for one in self._own.arguments]
        results = (
            [self._refs[v].text for v in self._block.outputs] if self._has_new_return() else []
        )
        retype_function(self._function.entry, arguments, results, self._edits)


def _is_alike(old: Value, new: Value) -> bool:
    return (old.type, old.shape) == (new.type, new.shape)
