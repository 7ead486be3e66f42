"""A walk through one split that replaces each operator which a release would not read as meant."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from tosa_schema.errors import MigrationError, Obstacle, ReadError
from tosa_schema.limits import Limits
from tosa_schema.migrating.splice.edits import Edits
from tosa_schema.migrating.splice.literals import Literals
from tosa_schema.migrating.splice.replacing import Replacer
from tosa_schema.migrating.splice.scopes import Definition, Scopes
from tosa_schema.migrating.splice.statements import SplitState, Statements
from tosa_schema.migrating.splice.surroundings import KIN, Surroundings
from tosa_schema.migrating.splice.survey import Survey, is_constant
from tosa_schema.mlir.syntax import BasicBlock, Operation, value_name
from tosa_schema.names import FreshNames


class Rewriter:
    """Edits one split.

    An operator in `suspects` is migrated even if the release can spell it. If that fails, its
    value says whether it is an obstacle.
    """

    def __init__(
        self, survey: Survey, edits: Edits, suspects: Mapping[Operation, bool], limits: Limits
    ) -> None:
        self.notes: Counter[str] = Counter()
        self.obstacles: list[Obstacle] = []
        self._survey, self._edits = survey, edits
        self._suspects = {**suspects, **dict.fromkeys(survey.unspellable, True)}
        self._scopes, names = Scopes(), FreshNames(survey.names)
        self._literals = Literals(survey.split, edits, survey.era, survey.llvm, limits)
        self._state = SplitState(
            survey.llvm, self._scopes, self._literals, lambda hint: names(value_name(hint))
        )
        self._surroundings = Surroundings(survey.split, edits, survey.llvm, self.notes)
        self._replacer = Replacer(survey, self._state, edits, self.notes, limits)

    def rewrite(self) -> None:
        self._region([BasicBlock([], self._survey.split.operations)], None)
        self._surroundings.respell_aliases()
        self._literals.drop_inlined_resources()

    def _region(self, blocks: Sequence[BasicBlock], parent: Operation | None) -> None:
        scopes, constants = self._scopes, list[tuple[Operation, Definition]]()
        with scopes.region():
            for block in blocks:
                out = Statements(self._state)
                for argument in block.arguments:
                    scopes.define(argument.name, argument.type)
                for operation in block.operations:
                    if is_constant(operation):
                        name, type = operation.results[0], operation.result_types[0]
                        constants.append((operation, scopes.define(name, type, operation)))
                        continue
                    self._operation(operation, parent, block, out)
                    for name, type in zip_longest(operation.results, operation.result_types):
                        scopes.define(name, type)
        # Only now is it known which constants have lost their last use.
        out = Statements(self._state)
        for operation, found in constants:
            if not found.is_used and (found.was_used or self._survey.lacks(operation)):
                self._edits.remove_statement(operation.span)
                self.notes["a constant that nothing reads any more was removed"] += 1
            else:
                self._operation(operation, parent, None, out)

    def _operation(
        self,
        operation: Operation,
        parent: Operation | None,
        block: BasicBlock | None,
        out: Statements,
    ) -> None:
        since = len(self._edits)
        for region in operation.regions:
            self._region(region.blocks, operation)
        is_tosa = operation in self._survey.spelled
        if not operation.operands and (is_tosa or operation.kind in KIN):
            self._literals.respell(operation, self.notes)
        if is_tosa:
            try:
                self._operator(operation, block, out, since)
            except MigrationError as error:
                where = self._survey.place(operation)
                found = error.obstacles or [
                    Obstacle("", str(error), f"for LLVM {self._state.llvm}")
                ]
                self.obstacles += dict.fromkeys(one._replace(where=where) for one in found)
            return
        self._scopes.use(operation.operands)
        if operation.kind in KIN:
            self._surroundings.respell(operation, parent, since)

    def _operator(
        self, operation: Operation, block: BasicBlock | None, out: Statements, since: int
    ) -> None:
        """Do the least that serves: nothing, another spelling, or a migration."""
        if operation in self._suspects:
            failure = self._plan(operation, block)
            if failure and self._suspects[operation]:
                raise failure
        if operation in self._replacer.planned:
            self._replacer.write_plan(operation, out)
        elif self._survey.fits(self._survey.spelled[operation]):
            self._scopes.use(operation.operands)
        else:
            try:
                self._replacer.respell(operation, out, since)
            except MigrationError as error:
                if failure := self._plan(operation, block):
                    raise (failure if failure.obstacles else error) from None
                self._replacer.write_plan(operation, out)

    def _plan(self, operation: Operation, block: BasicBlock | None) -> MigrationError | None:
        """Have an operator migrated, or say why it cannot be."""
        if operation in self._replacer.planned:
            return None
        if block is None or len(operation.results) != 1 or operation.regions:
            return MigrationError("a fault that no other spelling mends")
        try:
            self._replacer.plan(operation, block)
        except MigrationError as error:
            return error
        except ReadError as error:
            return MigrationError(str(error))
        return None
