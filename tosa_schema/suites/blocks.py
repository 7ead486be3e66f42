"""Results that come in blocks: values, and a scale that each block of them shares."""

import numpy as np

from tosa_schema.executor.compare import first_difference
from tosa_schema.ir import NormalizedGraph
from tosa_schema.spec.dtypes import DTYPES
from tosa_schema.spec.tensors import Array
from tosa_schema.suites.bounds import in_range, ulp
from tosa_schema.suites.reference import MXINT8_UNIT, Evaluated, numbers_of, quantizes

# MXINT8 as a float that has a single exponent.
_FIXED_POINT = DTYPES["MXINT8"]._replace(least=-2.0, greatest=2 - MXINT8_UNIT)


def scale_outputs(graph: NormalizedGraph) -> dict[str, str]:
    """For each output with the values of a CAST_TO_BLOCK_SCALED, the output with their scales."""
    return {
        node.outputs[0].name: node.outputs[1].name
        for node in (graph.entry.nodes if graph.entry else ())
        if node.op == "CAST_TO_BLOCK_SCALED" and set(node.outputs) <= set(graph.outputs)
    }


def quantizing_problem(
    got: Array, want: Array, type: str, ulps: float, step: Evaluated | None
) -> str | None:
    """The specification's `tosa_reference_check_scale`: values are judged by their own scale."""
    element = DTYPES[type].element
    assert element
    scales, wanted = got["scale"].astype(np.float64), want["scale"].astype(np.float64)
    free = np.isnan(wanted)
    if (wrong := ~(free | ((wanted / 2 <= scales) & (scales <= wanted * 2)))).any():
        return f"in the scales, {first_difference(wrong, scales, wanted)}, or half or twice that"
    unrounded = step.operands[0] if step and quantizes(step.node) else numbers_of(want, type)
    exact, values = unrounded.reshape(got.shape) / scales, numbers_of(got, type) / scales
    if element == "MXINT8":
        dtype, bound = _FIXED_POINT, np.full_like(exact, ulps * MXINT8_UNIT)
    else:
        dtype, bound = DTYPES[element], ulps * ulp(exact, DTYPES[element])
    size = np.abs(exact)
    if not (wrong := ~(free | in_range(values, exact, size - bound, size + bound, dtype))).any():
        return None
    at = int(wrong.argmax())
    error = abs(values.flat[at] - exact.flat[at])
    return (
        f"{first_difference(wrong, values, exact)} at the scale {scales.flat[at]:g}: "
        f"the error is {error:.6g}, the bound {bound.flat[at]:.6g} ({ulps:g} ulp)"
    )
