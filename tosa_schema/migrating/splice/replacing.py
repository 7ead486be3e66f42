"""Puts the same operator in another spelling, or what a migration makes of it, in its place."""

from collections import Counter
from collections.abc import Sequence

from tosa_schema.limits import Limits
from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.migrating.splice.literals import literal_key
from tosa_schema.migrating.splice.pieces import Piece, migrate_piece
from tosa_schema.migrating.splice.statements import SplitState, Statements, obstructed, ref_of
from tosa_schema.migrating.splice.survey import Survey
from tosa_schema.mlir.printing import Body, operator_text
from tosa_schema.mlir.spellings import Ref, Spelled, encode
from tosa_schema.mlir.syntax import BasicBlock, Operation, Region, Span

_GAP = "\0"
"""Stands for the operands or the literal, in which operators differ that are otherwise alike."""


class Replacer:
    """Replaces operators of one split. `since` counts the edits before those within an operator."""

    def __init__(
        self, survey: Survey, state: SplitState, edits: Edits, notes: Counter[str], limits: Limits
    ) -> None:
        self._survey, self._state, self._edits, self._limits = survey, state, edits, limits
        self._llvm, self._scopes, self._notes = state.llvm, state.scopes, notes
        self.planned: dict[Operation, tuple[Piece, Sequence[Spelled]]] = {}
        """The operators that were migrated, each with its share of the steps."""

    def respell(self, operation: Operation, out: Statements, since: int) -> None:
        """Write an operator as the release spells it. Raises `MigrationError` if it does not."""
        spelled, out.form = self._survey.spelled[operation], self._survey.form_of(operation)
        kept = [region.span for region in operation.regions]
        end = operation.body_end
        if not operation.operands and (key := literal_key(operation)):
            # The literal may be huge, so the edits go around it.
            kept.append(literal := operation.entries[key].value_span)
            text, tail = self._around_literal(operation, spelled, key, out)
            self._edits.replace(Span(literal.end, end), tail)
            end = literal.start
        elif 0 < len(spelled.operands) == len(operation.operands) and not kept:
            head, tail = self._around_operands(operation, spelled, out)
            text = head + ", ".join(operation.operands) + tail
            self._scopes.use(operation.operands)
        else:
            if operation.operands and not operation.operand_types:
                spelled = spelled._replace(operands=tuple(map(self._typed, operation.operands)))
            bodies = [self._body(region, since) for region in operation.regions]
            text = self._text(operation, spelled, out, bodies)
        self._replace(operation, [*out.take(), self._prefix(operation) + text], kept, end)
        self._notes[f"{operation.name} was respelled"] += 1

    def _around_literal(
        self, operation: Operation, spelled: Spelled, key: str, out: Statements
    ) -> tuple[str, str]:
        is_alone = len(operation.attributes) == 1 == len(spelled.results)
        like = (spelled.op, out.form, spelled.results[0].text) if is_alone else (operation,)
        if like not in out.frames:
            parameters = {**spelled.parameters, "values" if spelled.results else key: _GAP}
            text = self._text(operation, spelled._replace(parameters=parameters), out)
            out.frames[like] = text.partition(_GAP)[::2]
        return out.frames[like]

    def _around_operands(
        self, operation: Operation, spelled: Spelled, out: Statements
    ) -> tuple[str, str]:
        types = [ref.text for ref in (*spelled.operands, *spelled.results)]
        # Operations whose attributes have the same text share the list of them.
        like = (operation.name, out.form, id(operation.written), len(spelled.operands), *types)
        if like not in out.frames:
            operands = tuple(ref._replace(name=_GAP) for ref in spelled.operands)
            text = self._text(operation, spelled._replace(operands=operands), out)
            out.frames[like] = text.partition(", ".join(_GAP * len(operands)))[::2]
        return out.frames[like]

    def _text(
        self, operation: Operation, spelled: Spelled, out: Statements, bodies: Sequence[Body] = ()
    ) -> str:
        written = encode(spelled, self._llvm, out, "")
        self._scopes.use(ref.name for ref in written.operands)
        entries = operation.entries if spelled.foreign else {}
        foreign = [self._edits.text[slice(*entries[name].span)] for name in spelled.foreign]
        new_line = self._edits.separator(operation.start)
        return operator_text(written, self._llvm, out.form, bodies, foreign, new_line)

    def _typed(self, name: str) -> Ref:
        """An operand whose type only its definition gives, as in the old `cond_if`."""
        if (found := self._scopes.find(name)) and found.type:
            return ref_of(name, found.type)
        raise obstructed(f"an operand {name} of unknown type", "write the generic form")

    def _body(self, region: Region, since: int) -> Body:
        block = region.blocks[0]
        start = block.label.end if block.label else region.span.start + 1
        arguments = [ref_of(a.name, a.type) for a in block.arguments if a.type]
        return Body(arguments, self._edits.take(Span(start, region.span.end - 1), since))

    def _prefix(self, operation: Operation) -> str:
        return self._edits.text[operation.start : operation.name_start]

    def _replace(
        self, operation: Operation, lines: Sequence[str], kept: Sequence[Span], end: int
    ) -> None:
        """Replace an operation up to `end`. Comments within it, but for `kept`, move before it."""
        edits, span = self._edits, Span(operation.start, operation.body_end)
        text = edits.comments(span, kept) + edits.separator(span.start).join(lines)
        edits.replace(Span(span.start, end), text)
        self._scopes.release(operation.operands)

    def plan(self, operation: Operation, block: BasicBlock) -> None:
        """Migrate an operator. Raises `MigrationError`, or `ReadError` for a faulty one."""
        spelled, members = self._survey.spelled[operation], [operation]
        if spelled.results[0].type == "INT48":  # which no RESHAPE takes, until it is rescaled
            members += self._survey.rescales_of(operation, block)
        parameters = (self._survey.spelled[member].parameters.values() for member in members)
        wanted = [ref for values in parameters for ref in values if isinstance(ref, Ref)]
        wanted += [ref for ref in spelled.operands if ref.type == "INT4"]  # nor this
        found = map(self._scopes.find, dict.fromkeys(ref.name for ref in wanted))
        constants = [one.constant for one in found if one and one.constant]
        constants = [one for one in constants if self._state.literals.array(one) is not None]
        piece = migrate_piece(
            self._survey.module, members, constants, self._llvm, self._state.fresh, self._limits
        )
        shares: list[list[Spelled]] = [[]]
        for step in piece.steps:
            if step.op == "RESCALE" and len(shares) < len(members):
                shares.append([])
            shares[-1].append(step)
        self.planned |= {one: (piece, steps) for one, steps in zip(members, shares, strict=True)}

    def write_plan(self, operation: Operation, out: Statements) -> None:
        """Each step gets the operator's location, and the main one its foreign attributes."""
        (piece, steps), spelled = self.planned[operation], self._survey.spelled[operation]
        out.form = self._survey.form_of(operation)
        main = max(steps, key=lambda step: (step.op == spelled.op, step.op != "RESHAPE"))
        location = self._edits.text[operation.body_end : operation.end]
        for step in steps:
            placed = _placed(step, piece, out)._replace(foreign=spelled.foreign * (step is main))
            names = [ref.name for ref in placed.results]
            prefix = self._prefix(operation) if names == [*operation.results] else f"{names[0]} = "
            text = self._text(operation, placed, out)
            out.add(prefix + text + location * (step is not steps[-1]))
        self._replace(operation, out.take(), (), operation.body_end)
        made = ", ".join(dict.fromkeys(step.op for step in steps))
        self._notes[f"{operation.name} became {made}"] += 1


def _placed(step: Spelled, piece: Piece, out: Statements) -> Spelled:
    """A step of a piece, on the values of the text."""

    def outer(role: str, ref: Ref) -> Ref:
        if ref.name in piece.constants:
            return out.constant(role, ref.type, piece.constants[ref.name])
        return piece.refs[ref.name]

    return step._replace(
        operands=tuple(outer("cst", ref) for ref in step.operands),
        results=tuple(piece.refs[ref.name] for ref in step.results),
        parameters={
            name: outer(name, value) if isinstance(value, Ref) else value
            for name, value in step.parameters.items()
        },
    )
