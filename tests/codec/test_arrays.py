import numpy as np
import pytest

from tosa_schema.codec.arrays import byte_count, pack, unpack, unpack_numbers
from tosa_schema.spec.dtypes import dtype_of


@pytest.mark.parametrize(
    ("type", "version", "values", "data"),
    [
        ("BOOL", "1.0", [True, False], "0100"),
        ("INT4", "1.0", [1, -7, -1], "910f"),
        ("INT16", "1.0", [-2, 258], "feff0201"),
        ("INT48", "1.0", [-(2**47), 2**40 + 1], "000000000080" + "010000000001"),
        ("SHAPE", "0.80", [-1], "ff" * 6),
        ("SHAPE", "0.90", [-1], "ff" * 8),
        ("FLOAT", "0.41", [1.0], "0000803f"),
        ("BF16", "0.90", [1.0, -2.0], "0000803f000000c0"),
        ("BF16", "1.0", [1.0, -2.0], "803f00c0"),
        ("FP8E4M3", "1.0", [448.0], "7e"),
        ("FP8E5M2", "1.0", [float("inf")], "7c"),
        ("INT64", "1.1", [-(2**63), 2**62 + 1], "0000000000000080" + "0100000000000040"),
        ("FP4E2M1", "1.1", [0.5, -6.0, 1.0], "f102"),
        ("FP6E2M3", "1.1", [0.125, -7.5, 1.0, 0.25, 1.0], "c18f0808"),
        ("FP8UE8M0", "1.1", [1.0, 2.0**-127], "7f00"),
    ],
)
def test_encoding(type, version, values, data):
    data = bytes.fromhex(data)
    assert pack(np.array(values), type, version) == data
    assert byte_count(type, len(values), version) == len(data)
    array = unpack(data + bytes(7), type, len(values), version)
    assert (array.dtype, array.tolist()) == (dtype_of(type), values)


@pytest.mark.parametrize("version", ["0.90", "1.0"])
@pytest.mark.parametrize("type", ["BF16", "FP8E4M3", "FP8E5M2"])
def test_every_narrow_float_decodes_as_in_ml_dtypes(type, version):
    dtype = dtype_of(type)
    array = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    numbers = unpack_numbers(pack(array, type, version), type, array.size, version)
    assert repr(numbers) == repr(tuple(array.tolist()))
