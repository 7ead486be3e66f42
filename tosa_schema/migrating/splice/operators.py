"""A walk through one split that respells each operator which a release would not read as meant."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest

from tosa_schema.errors import MigrationError, Obstacle, TosaError
from tosa_schema.limits import Limits
from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.migrating.splice.literals import Literals
from tosa_schema.migrating.splice.pieces import Piece, migrate_piece
from tosa_schema.migrating.splice.scopes import Scopes
from tosa_schema.migrating.splice.statements import SplitState, Statements, ref_of
from tosa_schema.migrating.splice.surroundings import KIN, Surroundings
from tosa_schema.migrating.splice.survey import Survey, is_constant
from tosa_schema.mlir.printing import Body, operator_text
from tosa_schema.mlir.spellings import Ref, Spelled, encode
from tosa_schema.mlir.syntax import BasicBlock, Operation, Region, Span, value_name
from tosa_schema.names import FreshNames

_LITERALS = ("values", "value", "initial_value")


class Rewriter:
    """Edits one split. An operator in `suspects` is migrated, even if the release can spell it."""

    def __init__(
        self, survey: Survey, edits: Edits, suspects: Collection[Operation], limits: Limits
    ) -> None:
        self.notes: Counter[str] = Counter()
        self.obstacles: list[Obstacle] = []
        self._survey, self._edits, self._limits = survey, edits, limits
        self._suspects = survey.unspellable.union(suspects)
        self._llvm = llvm = survey.llvm
        self._scopes = Scopes()
        self._literals = Literals(survey.split, edits, survey.era, llvm, limits)
        self._surroundings = Surroundings(edits, llvm, self.notes)
        names = FreshNames(survey.names)
        self._context = SplitState(
            llvm, self._scopes, self._literals, lambda hint: names(value_name(hint))
        )
        self._planned: dict[Operation, tuple[Piece, Sequence[Spelled]]] = {}

    def rewrite(self) -> None:
        split = self._survey.split
        self._region(Region([BasicBlock([], split.operations)], split.span), None)
        self._surroundings.respell_definitions(split)
        self._literals.drop_inlined_resources()

    def _region(self, region: Region, parent: Operation | None) -> None:
        scopes, constants = self._scopes, []
        with scopes.region():
            for block in region.blocks:
                statements = Statements(self._context)
                for argument in block.arguments:
                    scopes.define(argument.name, argument.type)
                for operation in block.operations:
                    if is_constant(operation):
                        scopes.define(operation.results[0], operation.result_types[0], operation)
                        constants.append((operation, scopes.find(operation.results[0])))
                        continue
                    self._operation(operation, parent, block, statements)
                    for name, type in zip_longest(operation.results, operation.result_types):
                        scopes.define(name, type)
            # Only now is it known which constants have lost their last use.
            statements = Statements(self._context)
            for operation, found in constants:
                assert found
                if not found.is_used and (found.was_used or self._survey.lacks(operation)):
                    self._edits.remove_statement(operation.span)
                    self.notes["a constant that nothing reads any more was removed"] += 1
                else:
                    self._operation(operation, parent, None, statements)

    def _operation(
        self,
        operation: Operation,
        parent: Operation | None,
        block: BasicBlock | None,
        out: Statements,
    ) -> None:
        since = len(self._edits)
        for region in operation.regions:
            self._region(region, operation)
        spelled = self._survey.spelled.get(operation)
        if not operation.operands and (spelled or operation.kind in KIN):
            self._literals.respell(operation, self.notes)
        if spelled and (operation in self._suspects or operation in self._planned):
            self._migrate(operation, spelled, block, out, since)
        elif spelled and not self._survey.fits(spelled):
            try:
                self._respell(operation, spelled, out, since)
            except MigrationError:
                self._migrate(operation, spelled, block, out, since)
        else:
            self._scopes.use(operation.operands)
            if operation.kind in KIN:
                self._surroundings.respell(operation, parent, since)

    def _respell(self, operation: Operation, spelled: Spelled, out: Statements, since: int) -> None:
        out.form = self._survey.form_of(operation)
        kept = [region.span for region in operation.regions]
        if not operation.operands:
            for key, entry in operation.entries.items():
                if key in _LITERALS:
                    kept.append(span := entry.value_span)
                    name = key if key == "initial_value" else "values"
                    parameters = {**spelled.parameters, name: self._edits.take(span, since)}
                    spelled = spelled._replace(parameters=parameters)
        if operation.operands and not operation.operand_types:
            spelled = spelled._replace(operands=tuple(map(self._typed, operation.operands)))
        written = encode(spelled, self._llvm, out, "")
        self._scopes.use(ref.name for ref in written.operands)
        bodies = [self._body(region, since) for region in operation.regions]
        foreign = self._foreign(operation, spelled)
        separator = self._edits.separator(operation.start)
        text = operator_text(written, self._llvm, out.form, bodies, foreign, separator)
        self._replace(operation, [*out.take(), self._prefix(operation) + text], tuple(kept))
        self.notes[f"{operation.name} was respelled"] += 1

    def _typed(self, name: str) -> Ref:
        """An operand whose type only its definition gives, as in the old `cond_if`."""
        if (found := self._scopes.find(name)) and found.type:
            return ref_of(name, found.type)
        obstacle = Obstacle("", f"an operand {name} of unknown type", "write the generic form")
        raise MigrationError(str(obstacle), [obstacle])

    def _body(self, region: Region, since: int) -> Body:
        block = region.blocks[0]
        start = block.label.end if block.label else region.span.start + 1
        arguments = [ref_of(a.name, a.type) for a in block.arguments if a.type]
        return Body(arguments, self._edits.take(Span(start, region.span.end - 1), since))

    def _foreign(self, operation: Operation, spelled: Spelled) -> list[str]:
        entries = operation.entries if spelled.foreign else {}
        return [self._edits.text[slice(*entries[name].span)] for name in spelled.foreign]

    def _prefix(self, operation: Operation) -> str:
        return self._edits.text[operation.start : operation.name_start]

    def _replace(self, operation: Operation, lines: list[str], kept: tuple[Span, ...] = ()) -> None:
        edits, start, end = self._edits, operation.start, operation.body_end
        comments = edits.comments(Span(start, end), kept)
        edits.replace(Span(start, end), comments + edits.separator(start).join(lines))
        self._scopes.release(operation.operands)

    def _migrate(
        self,
        operation: Operation,
        spelled: Spelled,
        block: BasicBlock | None,
        out: Statements,
        since: int,
    ) -> None:
        """Put what the migrations make of it in its place, or else respell it as far as can be."""
        try:
            if (
                operation not in self._planned
                and block
                and operation.results
                and not operation.regions
            ):
                self._plan(operation, spelled, block)
        except TosaError as error:
            reasons = getattr(error, "obstacles", ())
            if operation in self._survey.unspellable:
                raise
        else:
            reasons = ()
        try:
            if operation in self._planned:
                self._write_piece(operation, spelled, out)
            elif self._survey.fits(spelled):
                self._scopes.use(operation.operands)
            else:
                self._respell(operation, spelled, out, since)
        except MigrationError as error:
            where = self._survey.place(operation)
            self.obstacles += [one._replace(where=where) for one in reasons or error.obstacles]

    def _plan(self, operation: Operation, spelled: Spelled, block: BasicBlock) -> None:
        members = [operation]
        if spelled.results[0].type == "INT48":  # which no RESHAPE takes, until it is rescaled
            members += self._survey.rescales_of(operation, block)
        wanted = [ref for ref in spelled.parameters.values() if isinstance(ref, Ref)]
        wanted += [ref for ref in spelled.operands if ref.type == "INT4"]
        found = map(self._scopes.find, dict.fromkeys(ref.name for ref in wanted))
        constants = [one.constant for one in found if one and one.constant]
        piece = migrate_piece(
            self._survey.module, members, constants, self._llvm, self._context.fresh, self._limits
        )
        shares: list[list[Spelled]] = [[]]
        for step in piece.steps:
            if step.op == "RESCALE" and len(shares) < len(members):
                shares.append([])
            shares[-1].append(step)
        self._planned |= {one: (piece, steps) for one, steps in zip(members, shares, strict=True)}

    def _write_piece(self, operation: Operation, spelled: Spelled, out: Statements) -> None:
        piece, steps = self._planned[operation]
        out.form = self._survey.form_of(operation)
        main = max(steps, key=lambda step: (step.op == spelled.op, step.op != "RESHAPE"))
        location = self._edits.text[operation.body_end : operation.end]
        for step in steps:
            written = encode(_placed(step, piece, out), self._llvm, out, "")
            self._scopes.use(ref.name for ref in written.operands)
            foreign = self._foreign(operation, spelled) if step is main else ()
            names = [ref.name for ref in written.results]
            prefix = self._prefix(operation) if names == [*operation.results] else f"{names[0]} = "
            text = operator_text(written, self._llvm, out.form, (), foreign)
            out.add(prefix + text + location * (step is not steps[-1]))
        self._replace(operation, [*out.take()])
        made = ", ".join(dict.fromkeys(step.op for step in steps))
        self.notes[f"{operation.name} became {made}"] += 1


def _placed(step: Spelled, piece: Piece, out: Statements) -> Spelled:
    """A step of a piece, on the values of the text."""

    def outer(role: str, ref: Ref) -> Ref:
        if ref.name in piece.constants:
            return out.constant(role, ref.type, piece.constants[ref.name])
        return piece.refs[ref.name]

    parameters: Mapping[str, object] = {
        name: outer(name, value) if isinstance(value, Ref) else value
        for name, value in step.parameters.items()
    }
    return step._replace(
        operands=tuple(outer("cst", ref) for ref in step.operands),
        results=tuple(piece.refs[ref.name] for ref in step.results),
        parameters=parameters,
    )
