"""Types and tensor literals in both directions, and beside LLVM's own reading of them."""

import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tosa_schema.codec.arrays import with_scales
from tosa_schema.errors import LimitError, TosaError
from tosa_schema.limits import Limits
from tosa_schema.mlir.constants import Constants
from tosa_schema.mlir.elements import element_of, element_text, first_release, shape_of, type_text
from tosa_schema.mlir.literals import elided_literal, literal
from tosa_schema.mlir.numbers import LiteralError, from_bits, number_of, scalar_text, storage_of
from tosa_schema.mlir.syntax import TextError, parse
from tosa_schema.numerics.reals import bits_of
from tosa_schema.spec.dtypes import BLOCK, DTYPES, SCALE_TYPE, dtype_of
from tosa_schema.spec.releases import WRITABLE, span

BLOBS = '{-# dialect_resources: { builtin: { w.1: "0x0400000001000200" } } #-}'
SCALED = "tensor<1x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:mxi8, {%s}>>"


def holding(*attributes):
    return "".join(f'"a.b"() {{v = {attribute}}} : () -> ()\n' for attribute in attributes)


def value(text):
    return parse(holding(text)).splits[0].operations[0].attributes["v"]


def arrays(text, result=None, releases=(22,), limits=None):
    (split,) = parse(text).splits
    constants = Constants(split.resources, limits or Limits())
    found = [op.attributes["v"] for op in split.walk() if op.name == "a.b"]
    return [constants.array(elements, result and value(result), releases) for elements in found]


def array(text, **options):
    return arrays(holding(text) + BLOBS, **options)[0]


def same(a, b):
    return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())


def any_bits(element, shape, seed=0):
    """An array of random bit patterns, among them NaNs with payloads."""
    rng = np.random.default_rng(seed)
    if unscaled := DTYPES[element].element:
        shape = (*shape, BLOCK)
        scales = any_bits(SCALE_TYPE, shape[:-1], seed)
        return with_scales(any_bits(unscaled, shape), scales, element)
    storage = storage_of(element_text(element))
    codes = rng.integers(0, 256, (*shape, storage.dtype.itemsize), np.uint8)
    return np.asarray(from_bits(codes.view(f"u{storage.dtype.itemsize}")[..., 0], storage))


def samples(element):
    """Lists, hex, a splat and rank 0."""
    one = any_bits(element, ())
    shapes = [(), (1,), (4, 25), (2, 1, 3), (3, 301)]
    return [*(any_bits(element, shape) for shape in shapes), np.stack([one] * 120)]


@pytest.mark.parametrize(
    ("text", "element", "shape"),
    [
        ("tensor<?x3xf32>", "FP32", (-1, 3)),
        ("tensor<*xi1>", "BOOL", None),
        ("tensor<ui16>", "UINT16", ()),
        ("i48", "INT48", ()),
        ("!tosa.shape<0>", "SHAPE", (0,)),
        ("tensor<2xmxi8>", "MXINT8", (2,)),
        ("tensor<2x!quant.uniform<u8:f32, 0.5:3>>", "UINT8", (2,)),
        ("tensor<2x!quant.uniform<i8<-127:127>:f32:0, {0.1,0.2}>>", "INT8", (2,)),
        ("tensor<2x!quant.uniform<i16:f32, 0.5>>", "INT16", (2,)),
        (SCALED % "1.0", "BS32_FP8UE8M0_MXINT8", (1, 32)),
        ("tensor<2x!tosa.block_scaled<BLOCK_SHAPE_16:f8E8M0FNU:mxi8>>", None, (2,)),
        *((f"tensor<2x{t}>", None, (2,)) for t in ("f64", "index", "si8", "ui32", "f8E4M3")),
        ("memref<2xf32>", None, ()),
    ],
)
def test_types(text, element, shape):
    assert (element_of(value(text)), shape_of(value(text))) == (element, shape)


@pytest.mark.parametrize("element", DTYPES)
def test_every_type_and_its_bits_read_back(element):
    type = value(type_text(element, (3,)))
    assert (element_of(type), shape_of(type)) == (element, (3,))
    for sample in samples(element):
        assert same(array(literal(sample, element)), sample)


@pytest.mark.parametrize("element", [name for name in DTYPES if DTYPES[name].kind == "float"])
def test_floats_keep_their_bits_in_lists(element):
    dtype, bits = dtype_of(element), DTYPES[element].bits
    codes = np.arange(0, 2**bits, 2**bits // 1024 + 1).astype(f"u{dtype.itemsize}")
    for part in np.array_split(np.append(codes, codes[:1] + 2 ** (bits - 1)).view(dtype), 16):
        assert same(array(literal(part, element)), part)


LITERALS = {
    "dense<200> : tensor<2xi8>": [-56, -56],
    "dense<[0xFF, -0x10, 010, - 1]> : tensor<4xi8>": [-1, -16, 10, -1],
    "dense<[[1, // one ]\n 2], [3, 4]]> : tensor<2x2xui8>": [[1, 2], [3, 4]],
    "dense<[true, 0, -1]> : tensor<3xi1>": [True, False, True],
    "dense<[18446744073709551615, -2]> : tensor<2xi64>": [-1, -2],
    "dense<[15, 7]> : tensor<2xi4>": [-1, 7],
    "dense<> : tensor<0xindex>": [],
    "dense<[[], []]> : tensor<2x0xi8>": [[], []],
    "dense<[1., 0x4B800000, 1.0e39, - 2.0]> : tensor<4xf32>": [1, 2**24, np.inf, -2],
    "dense<[-1.484380e+00, 1.00390625000001]> : tensor<2xbf16>": [-1.484375, 1.0078125],
    "dense<[464.0, 465.0, 1.0e-9]> : tensor<3xf8E4M3FN>": [448, np.nan, 0],
    "dense<[500.0, 0.25, 0.26]> : tensor<3xf4E2M1FN>": [6, 0, 0.5],
    "dense<[0.0, 3.0, 1.4, 1.0e39]> : tensor<4xf8E8M0FNU>": [2.0**-127, 4, 1, np.nan],
    'dense<"0x0F07"> : tensor<2xi4>': [-1, 7],
    'dense<"0xFEFFFFFFFFFF"> : tensor<2xi48>': [-2, -2],
    'dense<"0x0502"> : tensor<10xi1>': [1, 0, 1, 0, 0, 0, 0, 0, 0, 1],
    'dense<"0xFF"> : tensor<10xi1>': [1] * 10,
    "dense_resource<w.1> : tensor<2xi16>": [1, 2],
    "sparse<> : tensor<2xf32>": [0, 0],
    "sparse<1, 2.0> : tensor<2x2xf32>": [[0, 0], [0, 2]],
    "sparse<[2, 0], [5, 6]> : tensor<3xi8>": [6, 0, 5],
    "sparse<[[1], [1]], [5, 6]> : tensor<3xi8>": [0, 5, 0],
    'sparse<[[0, 1], [1, 0]], "0x0102"> : tensor<2x2xi8>': [[0, 1], [2, 0]],
}


@pytest.mark.parametrize("text", [*LITERALS])
def test_literals(text):
    np.testing.assert_array_equal(array(text).astype(np.float64), LITERALS[text])


def test_long_lists():
    numbers = np.random.default_rng(0).integers(-999, 999, 40_000)
    listing = ",\r\n\t".join(map(str, numbers))
    assert same(array(f"dense<[{listing}]> : tensor<40000xi16>"), numbers.astype(np.int16))
    floats = np.where(numbers % 7, numbers, -np.inf).astype(np.float32)
    listing = ", ".join(map(str, floats)).replace("-inf", "0xFF800000")
    assert same(array(f"dense<[{listing}]> : tensor<40000xf32>"), floats)
    with pytest.raises(TextError, match="'7' is no value of f32"):
        array(f"dense<[{listing}, 7]> : tensor<40001xf32>")


def test_the_spellings_of_24():
    assert array("dense<tensor<2xmxi8> : [1 : i8, -2 : i8]>").tolist() == [1, -2]
    scaled = array(f"dense<{SCALED % '7.036870e+13'} : 3 : i8>")
    assert scaled.tolist() == [[(3, 2.0**46)] * 32]
    assert np.isnan(array(f'dense<"0x03"> : {SCALED % "0xFF"}')["scale"]).all()


@pytest.mark.parametrize(
    ("text", "releases", "expected"),
    [
        ("01000000", span(until=20), [1, 0, 0, 0]),
        ("05000000", span(), [1, 0, 1, 0]),
        ("01000100", span(until=20), [1, 0, 1, 0]),
        ("01000100", span(21), [1, 0, 1, 0]),
        ("01", span(21), [1, 0, 0, 0]),
        ("01", span(23), [1, 1, 1, 1]),
        ("0001" + "00" * 14, span(until=14), [0] * 8 + [1] + [0] * 7),
        ("0001" + "00" * 14, span(21), [0, 1] + [0] * 14),
    ],
)
def test_the_releases_tell_how_hex_holds_booleans(text, releases, expected):
    text = f'dense<"0x{text}"> : tensor<{len(expected)}xi1>'
    assert array(text, releases=releases).tolist() == expected


def test_elided_values():
    texts = [elided_literal("tensor<9xf32>", release) for release in (14, 16)]
    assert arrays(holding(*texts, "dense_resource<gone> : tensor<9xf32>")) == [None] * 3


@pytest.mark.parametrize(
    ("text", "result", "expected"),
    [
        ("dense<[1, -1]> : tensor<2xi8>", "tensor<2x!quant.uniform<u8:f32, 0.5>>", [1, 255]),
        ("dense<[1, -1]> : tensor<2xi8>", "tensor<1x2xi32>", [[1, -1]]),
        ("dense<3> : tensor<i32>", "tensor<2xi4>", [3, 3]),
        ("dense<3> : tensor<2xi32>", "tensor<?xi8>", [3, 3]),
        ("dense<[1, 2]> : tensor<2xindex>", "!tosa.shape<2>", [1, 2]),
        ("dense<0.5> : tensor<f64>", "tensor<f16>", 0.5),
    ],
)
def test_the_result_type_wins(text, result, expected):
    values = array(text, result=result)
    assert (values.tolist(), values.dtype) == (expected, dtype_of(element_of(value(result))))


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("dense<300> : tensor<2xi32>", "tensor<2xi8>"),
        ("dense<9> : tensor<2xi8>", "tensor<2xi4>"),
        ("dense<2> : tensor<2xi8>", "tensor<2xi1>"),
        ("dense<0.1> : tensor<2xf32>", "tensor<2xf16>"),
        ("dense<[1, 2]> : tensor<2xi8>", "tensor<4xi8>"),
        ("dense<1> : tensor<1x32xi8>", SCALED % "1.0"),
    ],
)
def test_a_result_type_never_changes_a_value(text, result):
    with pytest.raises(TextError):
        array(text, result=result)


MALFORMED = [
    *(f"dense<{x}> : tensor<2xi8>" for x in ("256", "-129", "1.0", "true", "1_0", "[1]", "1, 2")),
    *(f"dense<{x}> : tensor<2xi8>" for x in ("[[1], [2]]", "[1, ]", "", '"0x010"', '"0102"')),
    *(f"dense<{x}> : tensor<f16>" for x in ("1", "nan", "1e3", "0x1FFFF", "-0x3C00", "[1.0]")),
    'dense<"0x010203"> : tensor<2xi8>',
    "dense<[]> : tensor<1xi8>",
    "dense<[1]> : tensor<0xi8>",
    "dense<[[1, 2, 3], [4]]> : tensor<2x2xi8>",
    "dense<-1> : tensor<ui8>",
    "dense<1> : tensor<?xi8>",
    f"dense<{'9' * 5000}> : tensor<i64>",
    "dense_resource<w.1> : tensor<3xi16>",
    "sparse<[[2]], [1]> : tensor<2xi8>",
    "sparse<[[-1]], [1]> : tensor<2xi8>",
    "sparse<[[0], [1]], [1]> : tensor<2xi8>",
    "sparse<[[0]]> : tensor<2xi8>",
    f'dense<"0x01"> : {SCALED % "1.0, 2.0"}',
]


@pytest.mark.parametrize("text", MALFORMED, ids=lambda text: text[:50])
def test_a_malformed_literal_is_named_at_its_place(text):
    with pytest.raises(TextError) as caught:
        array(text)
    assert caught.value.position == (1, 14)


def test_damaged_literals_raise_only_our_errors():
    rng, texts, outcomes = random.Random(0), [*LITERALS, f'dense<"0x01"> : {SCALED % "1.0"}'], set()
    pieces = ["", "0", "0x", "[", "]", ",", "-", ".", '"', "9" * 19, "é", "1x" * 70, "?", "f"]
    for _ in range(3000):
        text = rng.choice(texts)
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(pieces) + text[at + rng.randrange(3) :]
        try:
            if hasattr(value(text), "payload"):
                outcomes.add(array(text, limits=Limits(memory_bytes=10**6)) is not None)
        except TosaError:
            outcomes.add("refused")
    assert {True, "refused"} <= outcomes


@pytest.mark.parametrize("text", ["dense<1>", 'dense<"0x01">', "sparse<>"])
def test_short_literals_stay_within_the_limit_together(text):
    with pytest.raises(LimitError):
        array(f"{text} : tensor<999999999x999999999x999999999xi8>")
    twice = holding(*[f"{text} : tensor<600xi8>"] * 2)
    assert len(arrays(twice, limits=Limits(memory_bytes=1200))) == 2
    with pytest.raises(LimitError):
        arrays(twice, limits=Limits(memory_bytes=1199))


def test_scalars():
    texts = ["200 : i8", "-3", "0.1", "0.1 : f16", "0xFF800000 : f32"]
    assert [number_of(value(t)) for t in texts] == [-56, -3, 0.1, 0.0999755859375, -np.inf]
    with pytest.raises(LiteralError):
        number_of(value("128"), "si8")
    assert scalar_text(-128, "INT8") == "-128 : i8"
    assert scalar_text(-0.0, "BF16") == "-0.000000e+00 : bf16"
    assert scalar_text(np.finfo(np.float32).max, "FP32") == "3.40282347e+38 : f32"
    assert scalar_text(np.array(0x7F800001, "u4").view("f4"), "FP32") == "0x7F800001 : f32"


def reprinted(release, text, hex_above):
    tool = Path(os.environ.get("LLVM", os.devnull), str(release), "bin", "mlir-opt")
    if not tool.exists():
        pytest.skip(f"LLVM has no folder for {release}")
    flags = [f"--mlir-print-elementsattrs-with-hex-if-larger={hex_above}"]
    command = [tool, "--allow-unregistered-dialect", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stderr[:300]
    return arrays(done.stdout, releases=[release])


@pytest.mark.parametrize("hex_above", [-1, 1])
@pytest.mark.parametrize("release", WRITABLE)
def test_llvm_reads_our_literals_and_we_read_its(release, hex_above):
    cases = [(a, name) for name in DTYPES if first_release(name) <= release for a in samples(name)]
    back = reprinted(release, holding(*(literal(*case) for case in cases)), hex_above)
    assert [name for (a, name), b in zip(cases, back, strict=True) if not same(a, b)] == []


def test_llvm_rounds_and_wraps_as_we_do():
    texts = [text for text in LITERALS if text.startswith("dense<")]
    rng = np.random.default_rng(0)
    for name in [name for name in DTYPES if DTYPES[name].kind == "float"]:
        with np.errstate(invalid="ignore"):
            exact = np.unique(np.abs(any_bits(name, (500,)).astype(np.float64)))
        exact = exact[np.isfinite(exact)]
        ties = (exact[1:] + exact[:-1]) / 2
        near = [
            ties,
            ties * (1 + 1e-12),
            ties * (1 - 1e-12),
            exact * rng.uniform(0.3, 3, exact.size),
        ]
        items = [f"{number:.17e}" for number in np.concatenate(near)]
        texts.append(f"dense<[{', '.join(items)}]> : tensor<{len(items)}x{element_text(name)}>")
    text = holding(*texts)
    for ours, theirs in zip(arrays(text), reprinted(22, text, 1), strict=True):
        np.testing.assert_array_equal(bits_of(ours), bits_of(theirs))


def test_an_empty_literal_takes_another_empty_shape():
    assert array("dense<> : tensor<0x3xi32>", result="tensor<0x2xi32>").shape == (0, 2)
