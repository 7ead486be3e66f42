"""An operation of any release as a `Spelled`."""

from collections.abc import Hashable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tosa_schema.errors import ReadError
from tosa_schema.mlir.elements import element_of, shape_of
from tosa_schema.mlir.spellings.meanings import MEANINGS
from tosa_schema.mlir.spellings.operands import counts, fits
from tosa_schema.mlir.spellings.spelled import Ref, Spelled
from tosa_schema.mlir.spellings.table import (
    BY_NAME,
    LEFT_OUT,
    QUANTIZATION,
    REQUIRED,
    Parameter,
    Place,
    Spelling,
)
from tosa_schema.mlir.spellings.values import READERS, Found
from tosa_schema.mlir.syntax import Document, Elements, Operation, TextError, Type
from tosa_schema.spec.releases import RELEASES, releases_with, span
from tosa_schema.spec.signatures import OPTIONAL_SCALES
from tosa_schema.spec.tensors import Shape
from tosa_schema.text import quoted

_ALL, _NONE = span(), frozenset[int]()
_CUSTOM, _CLAUSES = releases_with("custom_form"), releases_with("clauses")
_FORMS = {"generic": _ALL, "properties": releases_with("properties"), "clauses": _CLAUSES}
_BEFORE_OPERANDS = span(until=20)
"""The releases nearest to a zero point that is an attribute of its own."""
_CONSTANTS = ("tosa.const", "tosa.const_shape")
_SYMBOLS = ("VARIABLE", "VARIABLE_READ", "VARIABLE_WRITE")
"""Their custom form has no keys, and so is the same in every release."""


class _Lookup(NamedTuple):
    """What `decode` needs of a parameter, worked out once."""

    parameter: Parameter
    by_key: dict[str, list[Place]]
    operands: list[Place]
    without: frozenset[int]
    """The releases in which a text may leave it out."""


def _lookup(parameter: Parameter) -> _Lookup:
    found = _Lookup(parameter, {}, [], _ALL)
    for place in parameter.places:
        key = QUANTIZATION if place.kind == "quantization" else place.key
        (found.operands if place.kind == "operand" else found.by_key.setdefault(key, [])).append(
            place
        )
    required = (place.releases for place in parameter.places if not place.optional)
    return found._replace(without=_ALL.difference(*required))


@cache
def _rows(name: str) -> list[tuple[Spelling, list[_Lookup]]]:
    return [(row, list(map(_lookup, row.parameters))) for row in BY_NAME[name]]


@cache
def _own_keys(name: str) -> frozenset[str]:
    """With those of other releases: a stale one must not come to life in another spelling."""
    return frozenset(key for _, row in _rows(name) for lookup in row for key in lookup.by_key)


@lru_cache(4096)
def _described(type: Type) -> tuple[str, str, Shape | None]:
    return type.text, element_of(type) or "UNKNOWN", shape_of(type)


def ref_of(name: str, type: Type) -> Ref:
    """A value of the text, with its type in our terms."""
    return Ref(name, *_described(type))


def _refs(names: Sequence[str], types: Sequence[Type]) -> tuple[Ref, ...]:
    """A text need not name its results, and an old `cond_if` has no types for its operands."""
    if names and not types:
        return tuple([Ref(name, "", "UNKNOWN", None) for name in names])
    pairs = zip(names or [""] * len(types), types, strict=True)
    return tuple([Ref(name, *_described(type)) for name, type in pairs])


class _Decoder:
    """Reads one operation, and collects for each part the releases that write it so."""

    def __init__(self, operation: Operation, document: Document) -> None:
        self.operation, self.document = operation, document
        if operation.name not in BY_NAME:
            message = f"no release of LLVM from 13 to 24 has {quoted(operation.name)}"
            raise document.error(operation.name_start, message)
        if operation.form == "skipped":
            raise self.error("this is no form of an operator of TOSA")
        *marked, last = _rows(operation.name)
        present = operation.attributes
        self.row, self.lookups = next((row for row in marked if row[0].marker in present), last)
        self.evidence = [self.row.releases]

    def error(self, reason: str, key: str | None = None) -> TextError:
        operation = self.operation
        if key is None:
            return self.document.error(operation.name_start, f"{operation.name}: {reason}")
        start = operation.entries[key].span.start
        return self.document.error(start, f"{key} of {operation.name}: {reason}")

    def split(
        self, operands: tuple[Ref, ...], results: int
    ) -> tuple[tuple[Ref, ...], dict[str, Ref]]:
        """The data operands, and the others by the parameter that they hold."""
        op, regions = self.row.op, len(self.operation.regions)
        wanted = counts(op, op not in OPTIONAL_SCALES or results > 1)
        if wanted.results not in (None, results):
            raise self.error(f"it has {results} results, expected {wanted.results}")
        if wanted.regions != regions:
            raise self.error(f"it has {regions} regions, expected {wanted.regions}")
        if wanted.operands is None:
            if not operands and op == "COND_IF":
                raise self.error("it has no condition")
            return operands, {}
        if operands and not operands[0].text:
            raise self.error("its operands have no types")
        rest, movable = operands[wanted.operands :], [at for at in self.lookups if at.operands]
        most = wanted.operands + len(movable)
        if rest and len(rest) < len(movable):
            present = self.operation.attributes.keys()
            movable = [at for at in movable if present.isdisjoint(at.by_key)]
        is_short = rest and not all(at.operands[0].optional for at in movable[len(rest) :])
        if len(operands) < wanted.operands or len(rest) > len(movable) or is_short:
            expected = " or ".join(map(str, sorted({wanted.operands, most})))
            raise self.error(f"it has {len(operands)} operands, expected {expected}")
        names = [at.parameter.name for at in movable]
        return operands[: wanted.operands], dict(zip(names, rest, strict=False))

    def attribute(self, key: str, places: Sequence[Place]) -> Found:
        operation, releases = self.operation, _NONE
        try:
            for place in places:
                read = READERS[place.kind]
                value, fit = read(operation.attributes[key], place, operation.form == "clauses")
                releases |= fit & place.releases
                if not place.releases:
                    self.evidence.append(_BEFORE_OPERANDS)
        except ReadError as error:
            raise self.error(str(error), key) from None
        return value, releases

    def parameter(self, lookup: _Lookup, held: dict[str, Ref]) -> Found:
        name, _, default = lookup.parameter
        if (operand := held.get(name)) is not None:
            return operand, _NONE.union(
                *[at.releases for at in lookup.operands if fits(operand, at)]
            )
        for key, places in lookup.by_key.items():
            if key in self.operation.attributes:
                return self.attribute(key, places)
        # Zero points became operands only after `acc_type` was required.
        if default is REQUIRED or (name == "acc_type" and held):
            ways = [*lookup.by_key, *[f"an operand for {name}"] * bool(lookup.operands)]
            raise self.error(f"it lacks {' or '.join(ways)}")
        return default, lookup.without

    def form(self, has_own_keys: bool) -> frozenset[int]:
        if self.operation.form in _FORMS:
            return _FORMS[self.operation.form]
        if self.row.op == "CONST":
            return _NONE
        return _CUSTOM - _CLAUSES if has_own_keys and self.row.op not in _SYMBOLS else _CUSTOM

    def spelled(self) -> Spelled:
        operation, op, evidence = self.operation, self.row.op, self.evidence
        results = _refs(operation.results, operation.result_types)
        operands, held = self.split(
            _refs(operation.operands, operation.operand_types), len(results)
        )
        given: dict[str, Any] = {}
        for lookup in self.lookups:
            value, releases = self.parameter(lookup, held)
            if operation.form != "custom" or op not in _SYMBOLS:
                evidence.append(releases)
            if value is not LEFT_OUT:
                given[lookup.parameter.name] = value
        own = _own_keys(operation.name)
        foreign = tuple([key for key in operation.attributes if key not in own])
        evidence.append(self.form(len(foreign) < len(operation.attributes)))
        if op in MEANINGS:
            try:
                evidence.append(
                    MEANINGS[op](Spelled(op, operands, results, given), given, operation)
                )
            except ReadError as error:
                raise self.error(getattr(error, "reason", str(error))) from None
        releases = _ALL.intersection(*evidence)
        return Spelled(op, operands, results, given, foreign, releases, releases or self.nearest())

    def nearest(self) -> frozenset[int]:
        """Of the releases that have the operator, those that write the most of its parts so."""
        votes = {
            release: sum(release in releases for releases in self.evidence)
            for release in RELEASES
            if release in self.row.releases
        }
        most = max(votes.values())
        return frozenset(release for release, count in votes.items() if count == most)


def _renamed(like: Spelled, operation: Operation, literal: Elements | None) -> Spelled:
    """What an operation says that differs from another in names alone, or in its literal."""
    op, operands, results, given, foreign, releases, era = like
    names = iter(operation.operands)
    if operands:
        operands = tuple([Ref(next(names), text, type, shape) for _, text, type, shape in operands])
    if len(operation.operands) > len(operands):
        given = {
            name: Ref(next(names), *value[1:]) if type(value) is Ref else value
            for name, value in given.items()
        }
    elif literal:
        given = {"values": literal}
    if operation.results:
        names = iter(operation.results)
        results = tuple([Ref(next(names), text, type, shape) for _, text, type, shape in results])
    return Spelled(op, operands, results, given, foreign, releases, era)


def _literal(operation: Operation) -> Elements | None:
    """That of a constant which has no other attribute."""
    if operation.name not in _CONSTANTS or len(operation.attributes) != 1:
        return None
    (value,) = operation.attributes.values()
    return value if isinstance(value, Elements) else None


def decode(operation: Operation, document: Document) -> Spelled:
    """What an operation of the `tosa` dialect says. Raises a `TextError` at a fault."""
    # The parser gives operations of equal text the same objects, which the entry keeps alive.
    alike: Hashable = (
        id(operation.attributes),
        id(operation.operand_types),
        id(operation.result_types),
    )
    if literal := _literal(operation):
        alike = *operation.attributes, *map(id, operation.result_types)
    sizes = len(operation.operands), len(operation.results), len(operation.regions)
    key = operation.name, operation.form, alike, sizes
    if known := document.decoded.get(key):
        return _renamed(known[0], operation, literal)
    spelled = _Decoder(operation, document).spelled()
    document.decoded[key] = spelled, operation
    return spelled
