"""A `Spelled` in the spelling of one release."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tosa_schema.errors import MigrationError, Obstacle
from tosa_schema.mlir.elements import first_release
from tosa_schema.mlir.spellings import adapting, values
from tosa_schema.mlir.spellings.adapting import Translation, UnwritableError
from tosa_schema.mlir.spellings.operands import counts, fits, operand_type
from tosa_schema.mlir.spellings.restrictions import broken_restriction
from tosa_schema.mlir.spellings.spelled import AttributeText, ConstantPool, Ref, Spelled, Written
from tosa_schema.mlir.spellings.table import (
    ENUMS,
    LEFT_OUT,
    REQUIRED,
    Parameter,
    Place,
    releases_of,
    row_for,
)
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, dtype_of
from tosa_schema.spec.releases import describe, span
from tosa_schema.spec.signatures import OPTIONAL_SCALES
from tosa_schema.spec.tensors import Array

_NONE = frozenset[int]()
_BITS = {"i8": 8, "i32": 32, "i64": 64}
_WORDS = {"NEAREST", *(word for words in ENUMS.values() for word in words)}
_PLAIN = (bool, int, float, str, tuple)
_LITERALS = frozenset({"values", "initial_value"})
_IDLE = (0, "", b"", (), "PROPAGATE")
"""What a parameter may be that the release does not know. 0 is False too."""


class _NewConstant(NamedTuple):
    name: str
    type: str
    array: Array


def _releases(parameter: Parameter, kind: str | None = None) -> frozenset[int]:
    return _NONE.union(*[at.releases for at in parameter.places if kind in (None, at.kind)])


def _integers(name: str, value: Any, bits: int, is_unsigned: bool = False) -> list[int]:
    """A parameter's elements, if a type can hold them."""
    numbers = np.ravel(value).tolist() if isinstance(value, np.ndarray | np.generic) else value
    numbers = list(numbers) if isinstance(numbers, tuple | list) else [numbers]
    least = 0 if is_unsigned else -(1 << bits - 1)
    for number in numbers:
        if not least <= number < least + (1 << bits) or number != int(number):
            raise UnwritableError(f"the {name} {number}, which does not fit in {bits} bits")
    return list(map(int, numbers))


def _one(name: str, numbers: list[int]) -> int:
    if len(numbers) != 1:
        raise UnwritableError(f"a {name} of {len(numbers)} numbers")
    return numbers[0]


def _new_constant(name: str, value: Any, type: str, rank: int) -> _NewConstant:
    if type not in DTYPES:
        raise UnwritableError(f"a {name} of a type that TOSA lacks")
    if (row := DTYPES[type]).kind in ("signed", "unsigned", "shape"):
        value = _integers(name, value, row.bits, row.kind == "unsigned")
    array = np.asarray(value).astype(dtype_of(type)).ravel()
    if (rank == 0 and array.size != 1) or (rank == 2 and array.size % 2):
        raise UnwritableError(f"a {name} of {array.size} numbers")
    array.flags.writeable = False  # operators that are alike share it
    return _NewConstant(name, type, array.reshape(((), array.shape, (array.size // 2, 2))[rank]))


def _is_zero(value: Any) -> bool:
    """Whether all bits are: -0.0 is not."""
    return not any(np.asarray(value).tobytes())


class _Encoder:
    """Puts the parameters of one operator in their places."""

    def __init__(self, translation: Translation) -> None:
        self.translation, self.release = translation, translation.release
        self.operands: list[Ref | _NewConstant] = []
        self.attributes: list[AttributeText] = []
        self.zero_points: dict[str, int] = {}
        self.struct = ""

    def add(self, parameter: Parameter) -> None:
        translation, (name, places, default) = self.translation, parameter
        here = [place for place in places if self.release in place.releases]
        if name not in translation.given and (
            default is LEFT_OUT or (not here and default is not REQUIRED)
        ):
            return
        given = translation.given.setdefault(name, None if default is REQUIRED else default)
        if not here:
            if isinstance(given, Ref) or given not in _IDLE:
                shown = "" if given is True or isinstance(given, bytes | Ref) else f" {given}"
                raise UnwritableError(f"the {name}{shown}", _releases(parameter))
        elif isinstance(given, Ref) and self.takes(given, parameter, here):
            self.operands.append(given)
        else:
            self.put(parameter, here[0], translation.value(name, _releases(parameter, "operand")))

    def takes(self, operand: Ref, parameter: Parameter, here: list[Place]) -> bool:
        """An operand that suits no release stays too, and so keeps its fault."""
        if any(fits(operand, place) for place in here):
            return True
        return here[0].kind == "operand" and not any(fits(operand, at) for at in parameter.places)

    def put(self, parameter: Parameter, place: Place, value: Any) -> None:
        name, spelled = parameter.name, self.translation.spelled
        if place.kind == "operand":
            # In 20 the shift of MUL is optional for floats alone.
            may_go = name != "shift" or spelled.operands[0].type in ALL_FLOATS
            if not (place.optional and may_go and _is_zero(value)):
                type = operand_type(place, spelled, self.translation.given, self.release)
                self.operands.append(_new_constant(name, value, type, place.rank))
        elif place.kind == "quantization":
            self.zero_points[place.key] = _one(name, _integers(name, value, 32))
            self.struct = place.type
        elif not (place.optional and value == parameter.default):
            self.attributes.append(values.attribute(_checked(value, place), place, self.release))

    def add_zero_points(self) -> None:
        """Convolutions need them for integers, and must not have them for floats."""
        input = self.translation.spelled.operands[0]
        if input.type in ALL_FLOATS and any(self.zero_points.values()):
            raise UnwritableError("a zero point on floats", span(21))
        if input.type not in ALL_FLOATS and not input.text.endswith("f64>"):
            self.attributes.append(values.quantization(self.struct, self.zero_points, self.release))


def _checked(value: Any, place: Place) -> Any:
    if place.type in _BITS:
        numbers = _integers(place.key, value, _BITS[place.type])
        return numbers if place.kind == "list" else _one(place.key, numbers)
    if place.kind in ("enum", "double_round") and value not in _WORDS:
        raise UnwritableError(f"the {place.key} {value}")
    if place.kind == "double_round" and value == "INEXACT_ROUND":
        raise UnwritableError(f"the rounding_mode {value}", span(21))
    return value


def _check_operands(spelled: Spelled, release: int) -> None:
    op, operands, results = spelled[:3]
    wanted = counts(op, op not in OPTIONAL_SCALES or len(results) > 1)
    if wanted.operands not in (None, len(operands)) or wanted.results not in (None, len(results)):
        raise UnwritableError(f"{len(operands)} operands and {len(results)} results")
    for ref in (*operands, *results):
        if release < (first := first_release(ref.type) or release):
            raise UnwritableError(f"the type {ref.type}", span(first))
    if restriction := broken_restriction(spelled, release):
        raise UnwritableError(restriction.feature, restriction.releases & releases_of(op))


class _Plan(NamedTuple):
    """All that an operator is written with, but for its data operands and results."""

    name: str
    operands: tuple[Ref | _NewConstant, ...]
    attributes: tuple[AttributeText, ...]


def _plan(spelled: Spelled, release: int, value_of: Callable[[Ref], Array | None]) -> _Plan:
    if (row := row_for(spelled.op, release)) is None:
        raise UnwritableError("", releases_of(spelled.op))
    _check_operands(spelled, release)
    translation = Translation(spelled, release, value_of)
    if spelled.op in adapting.ADAPTERS:
        adapting.ADAPTERS[spelled.op](translation)
    adapting.accumulator(translation)
    adapting.nan_mode(translation)
    encoder = _Encoder(translation)
    for parameter in row.parameters:
        encoder.add(parameter)
    if encoder.zero_points:
        encoder.add_zero_points()
    return _Plan(row.name, tuple(encoder.operands), tuple(encoder.attributes))


@lru_cache(1024)
def _shared_plan(spelled: Spelled, release: int, shown: str) -> _Plan:
    """The parameters come as pairs, and as text too, which tells -0.0 from 0.0."""
    return _plan(spelled._replace(parameters=dict(spelled.parameters)), release, lambda _: None)


def _nameless(refs: tuple[Ref, ...]) -> tuple[Ref, ...]:
    return tuple([Ref("", *ref[1:]) for ref in refs])


def _written(spelled: Spelled, release: int, constants: ConstantPool) -> Written:
    op, operands, results, given = spelled[:4]
    # A long graph has the same few operators thousands of times.
    if all(type(value) in _PLAIN for value in given.values()) and _LITERALS.isdisjoint(given):
        pairs: Any = tuple(given.items())
        like = Spelled(op, _nameless(operands), _nameless(results), pairs, era=spelled.era)
        plan = _shared_plan(like, release, repr([v for v in given.values() if type(v) is float]))
    else:
        plan = _plan(spelled, release, constants.value)
    more = [at if isinstance(at, Ref) else constants.constant(*at) for at in plan.operands]
    return Written(plan.name, (*operands, *more), results, plan.attributes)


def encode(spelled: Spelled, release: int, constants: ConstantPool, where: str) -> Written:
    """The name, operands and attributes that mean the same in a release.

    Raises a `MigrationError`, with one `Obstacle` at `where`, if the release lacks the operator
    or a type, or would ignore a parameter. Nothing is then asked of `constants.constant`.
    """
    try:
        return _written(spelled, release, constants)
    except UnwritableError as error:
        feature = f"{spelled.op} with {error.feature}" if error.feature else spelled.op
        needs = f"needs {describe(error.releases)}" if error.releases else f"not in LLVM {release}"
        obstacle = Obstacle(where, feature, needs)
        raise MigrationError(f"LLVM {release} cannot hold {obstacle}", [obstacle]) from None
