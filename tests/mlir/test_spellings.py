"""Each operator in each release's spelling and back, and beside LLVM's own reading of it."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tosa_schema.errors import MigrationError
from tosa_schema.mlir.elements import type_text
from tosa_schema.mlir.literals import literal
from tosa_schema.mlir.printing import Body, operator_text
from tosa_schema.mlir.spellings import Ref, Spelled, decode, encode
from tosa_schema.mlir.spellings.table import releases_of
from tosa_schema.mlir.syntax import TextError, parse
from tosa_schema.ops.registry import operators
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.spec.releases import WRITABLE, describe, span

F, I8, I32 = "tensor<1x4x4x1xf32>", "tensor<1x4x4x1xi8>", "tensor<1x4x4x1xi32>"
UNARY = f"({F}) -> {F}"
WINDOW = "pad = [0, 0, 0, 0], stride = [1, 1]"
CONV = f"({I8}, tensor<1x1x1x1xi8>, tensor<1xi32>) -> {I32}"
HALF_CONV = CONV.replace("i8", "f16").replace("i32", "f16")
TRANSPOSED = f"({F}, tensor<1x3x3x1xf32>, tensor<1xf32>) -> tensor<1x8x7x1xf32>"
RESCALE = "multiplier = [5 : i32], shift = [7 : i32], scale32 = false, per_channel = false"
BOUNDS = "min_int = -300, max_int = 5, min_fp = 0.1 : f32, max_fp = 3.40282347E+38 : f32"


def generic(name, attributes, types):
    count = types.partition("->")[0].count("<")
    operands = ", ".join(f"%a{index}" for index in range(count))
    return f'"tosa.{name}"({operands}) {{{attributes}}} : {types}'


def strided(mode, shift=0, stride=0, offset=0, stride_fp=0.0, offset_fp=0.0, size=8, of=F):
    lists = {"output_size": size, "stride": stride, "offset": offset}
    lists |= {"stride_fp": f"{stride_fp} : f32", "offset_fp": f"{offset_fp} : f32"}
    pairs = ", ".join(f"{key} = [{item}, {item}]" for key, item in lists.items())
    result = (I32 if of == I8 else of).replace("4x4", f"{size}x{size}")
    return generic(
        "resize", f'{pairs}, shift = {shift} : i32, mode = "{mode}"', f"({of}) -> {result}"
    )


def decoded(text):
    """The last operator of a text."""
    document = parse(text)
    found = [op for op in document.splits[0].walk() if op.name.startswith("tosa.")]
    return decode(found[-1], document)


class Pool:
    def __init__(self, release, form="generic"):
        self.release, self.form, self.lines, self.arrays = release, form, [], {}

    def value(self, operand):
        return self.arrays.get(operand.name)

    def constant(self, name, type, array):
        assert array.dtype == dtype_of(type)
        ref = Ref(f"%c{len(self.lines)}", type_text(type, array.shape), type, array.shape)
        op = "CONST_SHAPE" if type == "SHAPE" else "CONST"
        text = self.text(Spelled(op, (), (ref,), {"values": literal(array, type)}))
        self.lines.append(f"{ref.name} = {text}")
        self.arrays[ref.name] = array
        return ref

    def text(self, spelled, **parts):
        written = encode(spelled, self.release, self, "here")
        return operator_text(written, self.release, self.form, **parts)

    def function(self, spelled, **parts):
        text = self.text(spelled, **parts)
        arguments = ", ".join(f"{ref.name}: {ref.text}" for ref in spelled.operands)
        head = f"{'func' if self.release < 15 else 'func.func'} @f({arguments}) {{"
        return "\n".join([head, *self.lines, text, "return }"])

    def numbers(self, parameter):
        return np.ravel(self.value(parameter) if isinstance(parameter, Ref) else parameter).tolist()


# A text, the releases that write it so, and some of what it means.
MEANINGS = [
    (generic("abs", "", UNARY), span(), {}),
    (f"tosa.abs %a0 : {UNARY}", span(18), {}),
    (generic("reverse", "axis = 2", UNARY), span(until=17), {"axis": 2}),
    (f'"tosa.reverse"(%a0) <{{axis = 2 : i32}}> : {UNARY}', span(18), {"axis": 2}),
    (f"tosa.reverse %a0 {{axis = 2 : i32}} : {UNARY}", span(18, 23), {"axis": 2}),
    (f"tosa.reverse %a0 axis(2) : {UNARY}", span(24), {"axis": 2}),
    (generic("div", "", f"({I32}, {I32}) -> {I32}"), span(until=18), {}),
    (generic("mul", "shift = 3 : i8", f"({I32}, {I32}) -> {I32}"), span(18, 19), {"shift": 3}),
    (generic("mul", "", f"({F}, {F}) -> {F}"), span(20, 20), {"shift": 0}),
    (generic("clamp", BOUNDS, f"({I8}) -> {I8}"), span(until=20), {"min_val": -128, "max_val": 5}),
    (
        generic("clamp", BOUNDS, UNARY.replace("f32", "f16")),
        span(until=20),
        {"min_val": float(np.float16(0.1)), "max_val": np.inf},
    ),
    (
        generic("reluN", "max_int = 3, max_fp = 6.0 : f32", UNARY),
        span(until=15),
        {"min_val": 0.0, "max_val": 6.0},
    ),
    (
        generic(
            "conv2d",
            f"{WINDOW}, dilation = [1, 2], "
            "quantization_info = {input_zp = 3 : i32, weight_zp = -4 : i32}",
            CONV,
        ),
        span(until=14),
        {"input_zp": 3, "weight_zp": -4, "dilation": (1, 2), "local_bound": False},
    ),
    (
        generic(
            "negate",
            "quantization_info = #tosa.unary_quant<input_zp = 1, output_zp = 2>",
            f"({I8}) -> {I8}",
        ),
        span(15, 20),
        {"input_zp": 1, "output_zp": 2},
    ),
    (
        generic("negate", "input1_zp = 1 : i32, output_zp = 2 : i32", f"({I8}) -> {I8}"),
        frozenset(),
        {"input_zp": 1, "output_zp": 2},
    ),
    (
        generic(
            "rescale",
            f"{RESCALE}, input_zp = 3 : i32, output_zp = -4 : i32, double_round = false",
            f"({I8}) -> {I8}",
        ),
        span(until=15),
        {"multiplier": (5,), "shift": (7,), "input_zp": 3, "output_zp": -4},
    ),
    (
        generic("reshape", "new_shape = array<i64: -9223372036854775808, 4, 4, 1>", UNARY),
        span(16, 20),
        {"shape": (-1, 4, 4, 1)},
    ),
    (
        generic("transpose", "perms = array<i32: 0, 2, 1, 3>", UNARY),
        span(21),
        {"perms": (0, 2, 1, 3)},
    ),
    # Uncropped, the result would be 9 by 9.
    (
        generic(
            "transpose_conv2d",
            "out_pad = [1, 0], stride = [2, 2], dilation = [1, 1], out_shape = [1, 8, 7, 1]",
            TRANSPOSED,
        ),
        span(until=14),
        {"out_pad": (-1, 0, 0, -2)},
    ),
    (
        generic(
            "transpose_conv2d",
            "out_pad = array<i64: 0, 0, -1, 0>, stride = array<i64: 2, 2>, "
            "out_shape = array<i64: -1, -1, -1, -1>",
            TRANSPOSED,
        ),
        span(16, 19),
        {"out_pad": (0, -1, -1, -1)},
    ),
    (
        strided("BILINEAR", shift=3, stride=4, offset=-2, of=I8),
        span(until=15),
        {"scale": (8, 4, 8, 4), "offset": (-2, -2), "border": (2, 2)},
    ),
    (
        strided("BILINEAR", stride_fp=0.333333, size=10),
        span(until=15),
        {"scale": (3, 1, 3, 1), "offset": (0, 0), "border": (0, 0)},
    ),
    (
        strided("NEAREST_NEIGHBOR", stride_fp=0.5, offset_fp=-0.25),
        span(until=15),
        {"scale": (4, 2, 4, 2), "offset": (-1, -1), "mode": "NEAREST"},
    ),
    (generic("custom", r'identifier = "a\22b"', UNARY), span(until=15), {"operator_name": 'a"b'}),
]


@pytest.mark.parametrize(("text", "releases", "meaning"), MEANINGS)
def test_a_spelling_tells_its_releases_and_its_meaning(text, releases, meaning):
    spelled = decoded(text)
    assert spelled.releases == releases
    assert spelled.era == (releases or span(until=20))
    assert {name: spelled.parameters[name] for name in meaning} == meaning


@pytest.mark.parametrize("form", ["generic", "properties", "dictionary"])
@pytest.mark.parametrize("release", WRITABLE)
def test_every_release_gets_the_same_meaning(release, form):
    for text, _, meaning in MEANINGS:
        pool, spelled = Pool(release, form), decoded(text)
        back = decoded(pool.function(spelled, foreign=["mine = 1"]))
        assert (back.op, back.operands, back.foreign) == (spelled.op, spelled.operands, ("mine",))
        assert release in back.releases, text
        for name, value in meaning.items():
            assert pool.numbers(back.parameters[name]) == pool.numbers(value), (text, name)


def test_every_operator_of_the_draft_has_a_spelling():
    assert [op.name for op in operators("1.1") if 24 not in releases_of(op.name)] == []


def test_a_tie_that_fp32_falls_short_of_goes_down():
    spelled = decoded(strided("NEAREST_NEIGHBOR", stride_fp=0.166666, size=20))
    (n, d), offset = spelled.parameters["scale"][:2], spelled.parameters["offset"][0]
    assert [(2 * (row * d + offset) + n) // (2 * n) for row in (3, 4, 9, 10)] == [0, 1, 1, 2]


def test_an_unsigned_zero_point_is_a_number_in_an_attribute_and_bits_in_an_operand():
    attributes = f"{RESCALE}, input_zp = 131 : i32, output_zp = 0 : i32, double_round = false"
    pool = Pool(22)
    old = decoded(generic("rescale", attributes, f"({I8.replace('i8', 'ui8')}) -> {I8}"))
    new = decoded(pool.function(old))
    assert pool.numbers(new.parameters["input_zp"]) == [-125]
    assert (new.parameters["input_unsigned"], new.parameters["output_unsigned"]) == (True, False)
    pool.release = 19
    assert decoded(pool.text(new)).parameters["input_zp"] == 131


@pytest.mark.parametrize(
    ("release", "fill", "shapes"),
    [(19, 0.0, [(4, 2)]), (19, -0.0, [(4, 2), ()]), (20, 1.0, [(8,), ()]), (21, 0.0, [(8,), (1,)])],
)
def test_the_operands_of_pad(release, fill, shapes):
    ref, pool = decoded(generic("abs", "", UNARY)).operands[0], Pool(release)
    spelled = Spelled("PAD", (ref,), (ref,), {"padding": (0,) * 8, "pad_const": fill})
    assert [ref.shape for ref in encode(spelled, release, pool, "").operands[1:]] == shapes


def test_the_fill_of_an_old_pad_is_its_operand_or_else_its_zero_point():
    attributes = "quantization_info = #tosa.pad_quant<input_zp = 7>"
    without, given = (
        decoded(generic("pad", attributes, f"({I8}, tensor<4x2xi32>{fill}) -> {I8}"))
        for fill in ("", ", tensor<i8>")
    )
    assert without.parameters["pad_const"] == 7
    assert (given.parameters["pad_const"].name, given.foreign) == ("%a2", ())


def conv(attributes, types):
    return generic("conv2d", f"{WINDOW}, dilation = [1, 1], {attributes}", types)


@pytest.mark.parametrize(
    ("text", "release", "obstacle"),
    [
        (generic("sin", "", UNARY), 18, "SIN (needs LLVM 19 to 24)"),
        (generic("abs", "", UNARY.replace("f32", "f8E5M2")), 18, "the type FP8E5M2"),
        (generic("maximum", 'nan_mode = "IGNORE"', f"({F}, {F}) -> {F}"), 20, "nan_mode IGNORE"),
        (generic("cast", "input_unsigned = true", f"({I8}) -> {F}"), 23, "input_unsigned"),
        (generic("reshape", "", f"({F}, !tosa.shape<4>) -> {F}"), 20, "not constant"),
        (conv("local_bound = true", CONV), 17, "local_bound (needs LLVM 18 to 24)"),
        (conv("acc_type = f32", HALF_CONV), 19, "acc_type FP32 (needs LLVM 20 to 24)"),
        (conv("input_zp = 300 : i32", CONV), 22, "input_zp 300"),
        (generic("matmul", "", f"({F}, {F}, tensor<1xf32>, tensor<1xf32>) -> {F}"), 23, "rank"),
        (generic("reverse", "axis = 0", UNARY.replace("1x4", "1x1x4")), 16, "a rank above 4"),
        (
            generic(
                "apply_scale", 'rounding_mode = "INEXACT_ROUND"', f"({I32}, {I32}, {I8}) -> {I32}"
            ),
            20,
            "INEXACT_ROUND",
        ),
    ],
)
def test_what_a_release_would_refuse_or_ignore_is_an_obstacle(text, release, obstacle):
    pool = Pool(release)
    with pytest.raises(MigrationError) as caught:
        pool.text(decoded(text))
    assert obstacle in str(*caught.value.obstacles)
    assert pool.lines == []


@pytest.mark.parametrize(
    ("text", "place", "reason"),
    [
        (generic("sqrt", "", UNARY), '"tosa', "no release of LLVM"),
        (generic("reverse", "", UNARY), '"tosa', "it lacks axis"),
        (generic("reverse", "axis = 1.5", UNARY), "axis", "expected an integer"),
        (generic("reshape", 'new_shape = ["a"]', UNARY), "new_shape", "expected a list"),
        (generic("add", "", UNARY), '"tosa', "1 operands, expected 2"),
        (generic("negate", "", f"({F}, tensor<1xf32>) -> {F}"), '"tosa', "expected 1 or 3"),
        (generic("maximum", 'nan_mode = "NO"', f"({F}, {F}) -> {F}"), "nan_mode", "or IGNORE"),
        (generic("clamp", "min_val = 0, max_val = 1", UNARY), '"tosa', "must be floats"),
        (strided("BILINEAR", stride_fp=0.5, of=F.replace("4x4", "?x?")), '"tosa', "are known"),
        (strided("BILINEAR", stride_fp=0.00012), '"tosa', "no scale of TOSA"),
    ],
)
def test_a_fault_is_named_at_its_place(text, place, reason):
    with pytest.raises(TextError, match=reason) as caught:
        decoded(text)
    assert tuple(caught.value.position) == (1, text.index(place) + 1)


def structured(release, form):
    """Texts with regions and variables."""
    flag = Ref("%flag", "tensor<i1>", "BOOL", ())
    inner, pool = flag._replace(name="%x"), Pool(release, form)
    body = Body([inner], f"\n{pool.text(Spelled('YIELD', (inner,), (), {}))}\n")
    yield pool.function(
        Spelled("COND_IF", (flag, flag._replace(name="%b")), (flag,), {}), bodies=[body] * 2
    )
    yield pool.function(
        Spelled("WHILE_LOOP", (flag,), (flag,), {}), bodies=[body] * 2, foreign=["k"]
    )
    state = Ref("%s", "tensor<2xf32>", "FP32", (2,))
    for initial in ({}, {"initial_value": "dense<1.0> : tensor<2xf32>"}) if release >= 18 else ():
        declared = pool.text(Spelled("VARIABLE", (), (), {"name": "a b", "type": state, **initial}))
        assert decoded(declared).parameters["type"][1:] == state[1:]
        for op, *values in (("VARIABLE_READ", (), (state,)), ("VARIABLE_WRITE", (state,), ())):
            yield f"{declared}\n{pool.function(Spelled(op, *values, {'name': 'a b'}))}"


@pytest.mark.parametrize("form", ["generic", "properties", "clauses"])
@pytest.mark.parametrize("release", WRITABLE)
def test_regions_and_variables_read_back(release, form):
    for text in structured(release, form):
        document = parse(text)
        for operation in document.splits[0].walk():
            if operation.name.startswith("tosa."):
                assert release in decode(operation, document).releases, text
                assert all(len(region.blocks[0].arguments) == 1 for region in operation.regions)


@pytest.mark.parametrize("release", WRITABLE)
def test_llvm_reads_every_form(release):
    tool = Path(os.environ.get("LLVM", os.devnull), str(release), "bin", "mlir-opt")
    if not tool.exists():
        pytest.skip(f"LLVM has no folder for {release}")
    texts = []
    for form in ("generic", "properties", "dictionary"):
        texts += structured(release, form)
        texts += [Pool(release, form).function(decoded(text)) for text, _, _ in MEANINGS]
    text, command = "\n// -----\n".join(texts), [tool, "--split-input-file"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stderr[:1000]


def test_releases_in_words():
    assert describe(span(15, 17) | {19}) == "LLVM 15 to 17, 19"


def test_operators_of_equal_text_keep_their_own_names_and_literals():
    lines = [
        f'%c{n} = "tosa.const"() {{values = dense<{n}> : tensor<1xi8>}} : () -> tensor<1xi8>\n'
        f'%r{n} = "tosa.mul"(%a{n}, %b{n}, %c{n}) : ({I32}, {I32}, tensor<1xi8>) -> {I32}'
        for n in (1, 2)
    ]
    document = parse("\n".join(lines))
    *_, constant, product = (decode(op, document) for op in document.splits[0].walk())
    refs = (*product.operands, product.parameters["shift"], *product.results)
    assert [ref.name for ref in refs] == ["%a2", "%b2", "%c2", "%r2"]
    assert constant.parameters["values"].text == "2"


def test_operators_that_differ_in_the_sign_of_a_zero_are_written_apart():
    ref = decoded(generic("abs", "", UNARY)).operands[0]
    for least in (0.0, -0.0):
        text = Pool(22).text(Spelled("CLAMP", (ref,), (ref,), {"min_val": least, "max_val": 1.0}))
        assert f"min_val = {least:e}" in text
