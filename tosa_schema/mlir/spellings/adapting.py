"""The parameters of 1.0 as those of a release's row: the way back of `meanings.py`.

Each function changes `given` in place, or raises `UnwritableError`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tosa_schema.mlir.elements import element_text
from tosa_schema.mlir.literals import literal
from tosa_schema.mlir.numbers import scalar_text
from tosa_schema.mlir.spellings.operands import stored_type
from tosa_schema.mlir.spellings.resize import to_strides
from tosa_schema.mlir.spellings.spelled import Ref, Spelled
from tosa_schema.mlir.spellings.table import row_for
from tosa_schema.spec.dtypes import ALL_FLOATS, DTYPES, RANGES
from tosa_schema.spec.releases import release_traits, releases_with, span
from tosa_schema.spec.tensors import Array

_NAN_MODES = span(21)
"""20 has the attribute, but does not heed it."""
_SIGN_FLAGS = span(20)
_ACCUMULATORS = {"INT8": "INT32", "UINT8": "INT32", "INT16": "INT48", "BF16": "FP32"}
"""By the input of a convolution. Others accumulate in the type of their output."""
_POOL_ACCUMULATORS = {"FP16": "FP16", "FP8E4M3": "FP16", "FP8E5M2": "FP16"}


class UnwritableError(Exception):
    """A release cannot hold a feature. It never leaves `encode`."""

    def __init__(self, feature: str, releases: frozenset[int] = frozenset()) -> None:
        super().__init__(feature)
        self.feature, self.releases = feature, releases


class Translation:
    """An operator on its way to a release."""

    def __init__(
        self, spelled: Spelled, release: int, value_of: Callable[[Ref], Array | None]
    ) -> None:
        self.spelled, self.release, self._value_of = spelled, release, value_of
        self.given: dict[str, Any] = dict(spelled.parameters)
        row = row_for(spelled.op, release)
        self.rows = {parameter.name: parameter for parameter in row.parameters} if row else {}

    def keeps(self, name: str) -> bool:
        """Whether the release has a place for a parameter."""
        places = self.rows[name].places if name in self.rows else ()
        return any(self.release in place.releases for place in places)

    def value(self, name: str, releases: frozenset[int]) -> Any:
        """A parameter's elements. `releases` are those that take it if it is no constant."""
        if (given := self.given.get(name)) is None:
            raise UnwritableError(f"no {name}")
        if not isinstance(given, Ref):
            return given
        if (array := self._value_of(given)) is None:
            raise UnwritableError(f"a {name} that is not constant", releases)
        return array


def implied_accumulator(spelled: Spelled) -> str:
    """The `acc_type` of a convolution or an average whose text names none."""
    input, output = spelled.operands[0].type, spelled.results[0].type
    if spelled.op.startswith("AVG_POOL"):
        return _POOL_ACCUMULATORS.get(input, "FP32" if input in ALL_FLOATS else "INT32")
    return _ACCUMULATORS.get(input, output)


def accumulator(translation: Translation) -> None:
    """Fill in `acc_type`, or drop it where a release without it computes the same."""
    spelled, given = translation.spelled, translation.given
    if translation.keeps("acc_type"):
        if given.setdefault("acc_type", implied_accumulator(spelled)) not in DTYPES:
            raise UnwritableError("an accumulator of a type that TOSA lacks")
    elif (type := given.pop("acc_type", None)) and spelled.op != "MAX_POOL2D":
        places = translation.rows["acc_type"].places if "acc_type" in translation.rows else ()
        if type not in (implied_accumulator(spelled), spelled.results[0].type):
            releases = places[0].releases if places else frozenset()
            raise UnwritableError(f"the acc_type {type}", releases)


def nan_mode(translation: Translation) -> None:
    """Old releases pass over a NaN in ARGMAX, and propagate it elsewhere."""
    spelled = translation.spelled
    if translation.release in _NAN_MODES or translation.given.pop("nan_mode", None) != "IGNORE":
        return
    if spelled.operands[0].type in ALL_FLOATS and spelled.op != "ARGMAX":
        raise UnwritableError("the nan_mode IGNORE", _NAN_MODES)


def _clamp(translation: Translation) -> None:
    input, given = translation.spelled.operands[0], translation.given
    type = stored_type(input, translation.release)
    if type not in ALL_FLOATS and type not in RANGES:
        raise UnwritableError(f"bounds for {input.text}")
    for end in ("min", "max"):
        bound = translation.value(f"{end}_val", frozenset())
        del given[f"{end}_val"]
        if not translation.keeps("min_val"):
            given[f"{end}_int"] = 0 if type in ALL_FLOATS else int(bound)
            given[f"{end}_fp"] = scalar_text(bound if type in ALL_FLOATS else 0.0, "FP32")
        elif type in RANGES and not RANGES[type][0] <= bound <= RANGES[type][1]:
            raise UnwritableError(f"the bound {bound}, which {element_text(type)} cannot hold")
        else:
            given[f"{end}_val"] = scalar_text(bound, type)


def _resize(translation: Translation) -> None:
    if not translation.keeps("output_size"):
        return
    scales = releases_with("dense_arrays")
    new = {
        name: np.ravel(translation.value(name, span(21))).tolist() for name in ("scale", "offset")
    }
    new["mode"] = translation.given["mode"]
    input, output = translation.spelled.operands[0], translation.spelled.results[0]
    if (old := to_strides(new, input.type, input.shape, output.shape)) is None:
        raise UnwritableError("a scale that no stride equals", scales)
    translation.given = old


def _transposed(translation: Translation) -> None:
    given, output = translation.given, translation.spelled.results[0].shape
    stated = given.pop("output_shape", None)
    if translation.keeps("output_shape"):
        given["output_shape"] = stated or output or (-1,) * 4
    if release_traits(translation.release).dense_arrays:
        return
    # A pad can only crop, and the result's type says how much is added at the far sides.
    pads = translation.value("out_pad", frozenset())
    if (
        len(pads) != 4
        or max(pads[::2]) > 0
        or (any(pads[1::2]) and -1 in (output or (-1, -1))[1:3])
    ):
        raise UnwritableError(f"the out_pad {list(pads)}", releases_with("dense_arrays"))
    given["out_pad"] = [max(-amount, 0) for amount in pads]
    if translation.keeps("dilation"):
        given |= {"out_pad": given["out_pad"][::2], "dilation": (1, 1)}


def _rescale(translation: Translation) -> None:
    spelled, given = translation.spelled, translation.given
    for side, ref in (("input", spelled.operands[0]), ("output", spelled.results[0])):
        flag, zero_point = f"{side}_unsigned", f"{side}_zp"
        if ref.type.startswith("UINT"):
            given[flag] = translation.release in _SIGN_FLAGS
        if ref.type not in RANGES or not (given.get(flag) or ref.type.startswith("UINT")):
            continue
        # An attribute has the number itself, and an operand its bits in a signless type.
        count, in_operand = 1 << DTYPES[ref.type].bits, translation.release in span(21)
        if in_operand and isinstance(given.get(zero_point), Ref):
            continue
        numbers = np.ravel(translation.value(zero_point, span(21))).tolist()
        if len(numbers) == 1 and -count // 2 <= numbers[0] < count:
            unsigned = numbers[0] % count
            given[zero_point] = unsigned - count * (in_operand and unsigned >= count // 2)


def _variable(translation: Translation) -> None:
    """Its type is a pair, for the generic and for the custom form."""
    type = translation.given["type"]
    translation.given["type"] = (type.text, type.text)
    if translation.keeps("var_shape"):
        if type.shape is None or type.type not in DTYPES:
            raise UnwritableError(f"a variable of the type {type.text}", span(18, 20))
        translation.given["var_shape"] = literal(np.array(type.shape, np.int64), "SHAPE")
        translation.given["type"] = (element_text(type.type), type.text)


ADAPTERS: dict[str, Callable[[Translation], None]] = {
    "CLAMP": _clamp,
    "RESCALE": _rescale,
    "RESIZE": _resize,
    "TRANSPOSE_CONV2D": _transposed,
    "VARIABLE": _variable,
}
