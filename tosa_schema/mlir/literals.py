"""Arrays as the literals of tensors."""

from functools import lru_cache

import numpy as np

from tosa_schema.codec.arrays import block_scales
from tosa_schema.mlir.elements import element_text, tensor_text
from tosa_schema.mlir.numbers import Storage, storage_of, to_bytes, to_tokens
from tosa_schema.numerics.reals import bits_of
from tosa_schema.spec.dtypes import DTYPES, dtype_of
from tosa_schema.spec.releases import release_traits
from tosa_schema.spec.tensors import Array, Shape

_MOST_LISTED = 100
"""Above so many elements LLVM too prints hex."""


def literal(array: Array, element: str) -> str:
    """`dense<...> : tensor<...>` with the bits of an array whose values `element` holds.

    Every release that has the element type reads it. For SHAPE it is a tensor of `index`.
    """
    array = np.asarray(array, dtype_of(element))
    if array.size <= _MOST_LISTED:
        return _short_literal(array.tobytes(), array.shape, element)
    return _literal(array, element)


@lru_cache(1024)
def _short_literal(data: bytes, shape: Shape, element: str) -> str:
    """A long graph has the same few zero points and shapes thousands of times."""
    return _literal(np.frombuffer(data, dtype_of(element)).reshape(shape), element)


def _literal(array: Array, element: str) -> str:
    type = tensor_text(element, array.shape)
    if unscaled := DTYPES[element].element:
        scales = to_tokens(block_scales(array).astype(np.float64), storage_of("f64"))
        type = f"{type.removesuffix('>>')}, {{{', '.join(scales)}}}>>"
        array = array["value"]
    storage = storage_of(element_text(unscaled or element))
    needs_hex = bool(unscaled) or element == "MXINT8"  # their lists have no spelling before 24
    return f"dense<{_payload(array, storage, needs_hex)}> : {type}"


def _payload(array: Array, storage: Storage, needs_hex: bool) -> str:
    if not array.size:
        return ""
    codes = bits_of(array)
    if (codes == codes.flat[0]).all():
        array = np.asarray(array.flat[0])
    # Releases disagree on the hex of booleans.
    if needs_hex or (array.size > _MOST_LISTED and storage.bits > 1):
        return f'"0x{to_bytes(array, storage).data.hex().upper()}"'
    items = to_tokens(array, storage)
    for size in reversed(array.shape):
        items = [f"[{', '.join(items[i : i + size])}]" for i in range(0, len(items), size)]
    return items[0]


def elided_literal(type: str, llvm: int) -> str:
    """The literal by which a release says that the values of a tensor type were left out."""
    if release_traits(llvm).resources:
        return f"dense_resource<__elided__> : {type}"
    return f'opaque<"elided_large_const", "0xDEADBEEF"> : {type}'
