"""A rule for the precision of one output, and its forms in `meta.compliance`."""

import math
from typing import Any, NamedTuple

from tosa_schema.errors import ReadError
from tosa_schema.ops.precision import Precision
from tosa_schema.spec.tensors import Shape
from tosa_schema.spec.versions import between
from tosa_schema.text import quoted


class _Form(NamedTuple):
    info: str = ""
    """The key of the table that has the mode's numbers."""
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


_FORMS = {
    "EXACT": _Form(),
    "FP_SPECIAL": _Form(),
    "PRECOMPUTED": _Form(),
    "FROM_BLOCK": _Form(),
    "ULP": _Form("ulp_info", ("ulp",), ("ulp_lower",)),
    "DOT_PRODUCT": _Form("dot_product_info", ("s", "ksb"), ("abs_bound", "variance_error_bound")),
    "ABS_ERROR": _Form(
        "abs_error_info",
        optional=(
            "lower_bound",
            "base_bound",
            "normal_divisor",
            "bound_as_magnitude",
            "max_compare",
        ),
    ),
    "REDUCE_PRODUCT": _Form("reduce_product_info", ("n",)),
    "MAX_RELATIVE": _Form("max_relative_info", ("max", "scale", "ulp_bound")),
    "RESCALE_INEXACT": _Form("rescale_inexact_info", ("unsigned_data",)),
}
_LAST_WITH_KS = "0.90"
"""Until this version a dot product has `ks`, which fixes both bounds, and no entry has a shape."""
_FIRST_WITH_RULES = "0.80"
"""The tools of earlier versions do not read `meta`, so there any rule can stay, for our judge."""
_EARLY_MODES = ("EXACT", "ULP", "DOT_PRODUCT", "REDUCE_PRODUCT", "ABS_ERROR")
_LATER_FIELDS = ("base_bound", "normal_divisor", "bound_as_magnitude", "max_compare", "any_order")


def can_state(rule: Precision, version: str) -> bool:
    """Whether the tools of a version take a descriptor with this rule."""
    if not between(version, _FIRST_WITH_RULES, _LAST_WITH_KS):
        return True
    early = rule._replace(**{key: Precision._field_defaults[key] for key in _LATER_FIELDS})
    return rule.mode in _EARLY_MODES and rule == early


def early_dot_product(ks: float) -> Precision:
    return Precision("DOT_PRODUCT", ksb=ks, abs_bound=ks, variance_error_bound=0.4 * ks)


def dot_product(ksb: float) -> Precision:
    return Precision("DOT_PRODUCT", ksb=ksb, abs_bound=2 * ksb, variance_error_bound=1.6 * ksb)


def read_precision(name: str, entry: dict[str, Any], *, bounds_file: bool) -> Precision:
    """The rule in an output's entry, as any release writes it."""
    where, mode = f"meta.compliance for {quoted(name)}", entry.get("mode")
    if mode == "RELATIVE" and isinstance(early := entry.get("relative_info"), dict):
        mode, entry = "MAX_RELATIVE", {"max_relative_info": {"ulp_bound": 0, **early}}
    if not isinstance(mode, str) or mode not in _FORMS:
        raise ReadError(f"{where}: the mode is {quoted(str(mode))}, expected {', '.join(_FORMS)}")
    form = _FORMS[mode]
    info = entry.get(form.info, {})
    if not isinstance(info, dict):
        raise ReadError(f"{where}: {form.info} is not a table")
    numbers: dict[str, Any] = {}
    for key in form.required + form.optional:
        number = info.get(key, info.get("ks") if key == "ksb" else None)
        if number is None and key in form.optional:
            continue
        least = {"s": -1, "normal_divisor": 1}.get(key, 0)
        if not (isinstance(number, int | float) and least <= number <= 1e300):
            raise ReadError(f"{where}: {form.info}.{key}: expected a number of {least} or more")
        if number or key in form.required:  # Arm's verifier takes a bound of 0 for none
            numbers[key] = number
    if mode == "DOT_PRODUCT":
        bounds = dot_product if "ksb" in info else early_dot_product
        return bounds(numbers["ksb"])._replace(**numbers)
    return Precision(mode, any_order=bounds_file and mode == "REDUCE_PRODUCT", **numbers)


def entry_for(precision: Precision, type: str, shape: Shape, version: str) -> dict[str, Any]:
    """An output's entry, as the tools of a version read it."""
    form, numbers, defaults = _FORMS[precision.mode], precision._asdict(), Precision._field_defaults
    info = {key: numbers[key] for key in form.required}
    info |= {key: numbers[key] for key in form.optional if numbers[key] != defaults[key]}
    entry: dict[str, Any] = {"mode": precision.mode, "data_type": type}
    if not between(version, until=_LAST_WITH_KS):
        entry["shape"] = list(shape)
    elif precision.mode == "DOT_PRODUCT":
        info = {"s": precision.s, "ks": math.ceil(precision.ksb)}
    return {**entry, form.info: info} if info else entry
