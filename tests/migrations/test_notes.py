"""A migration tells the user of each thing that it changes, and of nothing else."""

import ast
import re

import pytest

import tosa_schema as ts
from tests.migrations.cases import POINTWISE, REWRITES, convolution, unary
from tests.samples import ROOT
from tests.sketch import sketch
from tosa_schema.migrations.route import migrate_unchecked

THERE = {
    "an ARGMAX that skips NaN": ["ARGMAX got operators that keep its index on NaN"],
    "an ARGMAX that gives the first NaN": ["nan_mode was dropped"],
    "a name that two callers declare, up": [
        "every operator got its own attribute table",
        "the branches became regions",
        "a constant that a branch took from its caller was copied into it",
        "a branch that captures tensors was copied for another caller",
    ],
    "a name that two callers declare, down": ["shape operands became attributes"],
    "clashing names": ["a branch's tensors were renamed, as another block declares them otherwise"],
    "clamp bounds beyond the type": ["CLAMP's bounds were encoded in the tensor's type"],
    "condition of rank 2": ["a condition was reshaped to rank 0"],
    "captured INT4 weights": ["FULLY_CONNECTED became CONV2D"],
    "widening convolution": [
        "the operands of a convolution are now CAST to FP32",
        "BF16 data was narrowed to two bytes",
    ],
    "narrowing convolution": [
        "a narrowing convolution became one to FP32, a CAST and an ADD",
        "accum_dtype was set to the output type",
    ],
    "a captured unsigned tensor": [
        "a tensor that a branch took from its caller is now passed to it",
        "attributes became constant operands",
        "double_round became rounding_mode",
        "UINT8 became INT8",
        "RESCALE's input_unsigned was set for a UINT tensor",
    ],
    "a read that moves up, and passes no write": ["the operators of a block were sorted"],
    "a square": ["POW was rewritten to keep its value in 1.0"],
    "INT48 into an unsigned result": ["an unsigned RESCALE was split in two"],
    "a bias of inferred size": [
        "RESHAPE's -1 was worked out",
        "a bias of length 1 was repeated for each channel",
    ],
    "concat of scalars": ["an input of CONCAT was reshaped from rank 0 to [1]"],
    "a shift by more than the width": ["a logical shift is now done in INT32"],
    "accumulator types": ["FLOAT was renamed FP32", "accum_dtype was filled in"],
    "rank 0 pad": [
        "the blocks moved into the region 'main'",
        "float attributes became bytes",
        "PAD on rank 0 became IDENTITY",
    ],
    "oversized broadcast": ["an input was tiled to the declared output shape"],
    "shape arithmetic of 0.80": ["an operator on SHAPE became CONST_SHAPE"],
    "variable operators": ["VARIABLE_READ became IDENTITY"],
    "1.1: MATMUL_T of block-scaled weights": ["a block-scaled constant became FP32"],
    "1.1: ROW_GATHER with a block size of 1": [
        "ROW_GATHER_BLOCK_SCALED became ROW_GATHER",
        "an INT64 tensor became INT32",
        "GATHER on BOOL now works on INT8",
    ],
    "1.1: MATMUL of rank 2": ["a MATMUL was brought to rank 3"],
    "1.1: MATMUL_T": ["MATMUL_T became TRANSPOSE and MATMUL"],
    "1.1: MATMUL of both FP8": ["the operands of MATMUL are now FP16"],
    "1.1: DIM and a true assertion": ["an ASSERT_EQUAL_SHAPE that holds was dropped"],
    "1.1: adaptive maximum": ["MAX_POOL2D_ADAPTIVE became MAX_POOL2D"],
    "1.1: ARGMIN of integers": ["ARGMIN became ARGMAX of the values in reverse order"],
    "1.1: ROW_GATHER": ["ROW_GATHER became GATHER"],
    "1.1: unsigned and widening": ["an unsigned CAST became a signed one and a mask"],
    "1.1: FP32 to BOOL": ["CAST from FP32 to BOOL now takes two steps"],
    "1.1: unsigned and narrowing": ["an input_unsigned without effect was dropped"],
}
BACK = {
    "an ARGMAX that skips NaN": ["ARGMAX lost the operators that kept its index on NaN"],
    "an ARGMAX that gives the first NaN": ["nan_mode was set to PROPAGATE"],
    "a name that two callers declare, up": [
        "the operators share their attribute tables again",
        "the regions became blocks of one region",
    ],
    "a name that two callers declare, down": ["shape attributes became CONST_SHAPE operands"],
    "clamp bounds beyond the type": ["CLAMP's bounds were decoded"],
    "captured INT4 weights": ["CONV2D became FULLY_CONNECTED again"],
    "a captured unsigned tensor": [
        "constant operands became attributes",
        "rounding_mode became double_round",
    ],
    "shape arithmetic of 0.80": ["ADD_SHAPE was folded into a constant"],
    "a shift by more than the width": ["a logical shift is no longer done in INT32"],
    "accumulator types": ["accum_dtype was dropped"],
    "narrowing convolution": ["accum_dtype was dropped"],
    "rank 0 pad": ["the blocks moved out of their region"],
    "widening convolution": ["BF16 data was widened to four bytes"],
}

_PLAIN = unary("INT32[2]", "ABS x")
_POOL = unary("INT8[1,1,1,1]", "MAX_POOL2D x | Pool kernel=[1,1] stride=[1,1] pad=[0,0,0,0]{}")
_CONV = convolution("FP32", "FP32", f"Conv {POINTWISE}{{}}")
_IDLE = "MAX_POOL2D's idle zero points and accum_dtype were dropped"
_DIM = "input x INT8[3,4]\ny SHAPE[1] = DIM x | Axis axis=1\noutput "


def pair(source, target, text, noted, silent, note):
    """The note is given with one filling of the text, and not with the other."""
    return sketch(source, text.format(noted)), sketch(source, text.format(silent)), target, note


def with_field(graph, part, **changed):
    fields = graph.model_dump()
    fields["regions"][0]["blocks"][0][part][0].update(changed)
    return type(graph).model_validate(fields), graph


PAIRS = [
    pair("0.90", "1.0", _POOL, " input_zp=1", "", _IDLE),
    pair("0.90", "1.0", _POOL, " output_zp=1", "", _IDLE),
    pair("0.90", "1.0", _POOL, " accum_dtype=INT32", "", _IDLE),
    pair("0.90", "0.80.0", _CONV, " local_bound=True", "", "local_bound was dropped"),
    pair(
        "0.80", "0.90", unary("INT32[2]", "ABS x{}"), " | Axis axis=0", "",
        "an attribute table that its operator does not read was dropped",
    ),
    pair(
        "0.90", "0.80", _DIM + "{}", "y", "x",
        "a DIM that is an output got a CONCAT, which keeps its shape",
    ),
    pair(
        "0.50", "0.60", unary("INT32[2]", "{} x"), "CUSTOM", "ABS",
        "CUSTOM got an empty attribute table",
    ),
    pair(
        "0.80", "0.90", unary("INT8[1]", "RESHAPE x | Reshape new_shape={0}", "INT8{0}"),
        "[]", "[1]", "a RESHAPE to rank 0 got the shape [1]",
    ),
    pair(
        "0.60", "0.50", unary("FP32[2]", "{}"), "CLAMP x | Clamp min_fp=FP32(0) max_fp=FP32(1)",
        "ABS x", "float attributes became numbers",
    ),
    (
        *with_field(sketch("1.0", _PLAIN), "operators", location={"text": "net.py:7"}),
        "0.90", "a location was dropped",
    ),
    (
        *with_field(sketch("0.90", _PLAIN), "tensors", variable_name="state"),
        "0.80.0", "variable_name was dropped",
    ),
]  # fmt: skip


def migrated(graph, target):
    return migrate_unchecked(graph, target, ts.Limits())


@pytest.mark.parametrize("name", THERE | BACK)
def test_a_rewrite_is_noted(name):
    case = REWRITES[name]
    there = migrated(sketch(case.source, case.text), case.target)
    assert set(THERE.get(name, ())) <= set(there.notes)
    assert set(BACK.get(name, ())) <= set(migrated(there.graph, case.source).notes)


@pytest.mark.parametrize(("noted", "silent", "target", "note"), PAIRS, ids=[p[-1] for p in PAIRS])
def test_a_note_is_given_once_and_only_with_its_cause(noted, silent, target, note):
    assert migrated(noted, target).notes[note] == 1
    assert note not in migrated(silent, target).notes


@pytest.mark.parametrize(
    ("source", "target", "notes"),
    [
        ("0.41", "1.1", ["the blocks moved into the region 'main'", "every operator got its own"]),
        ("1.1", "0.41", ["the operators share their", "the blocks moved out of their region"]),
    ],
)
def test_a_plain_graph_hears_only_of_the_layout(source, target, notes):
    found = migrated(ts.migrate(sketch("0.80", _PLAIN), source), target).notes
    assert len(found) == len(notes) and all(map(str.startswith, found, notes)), found


def test_every_note_of_the_source_has_a_case():
    tested = [note for notes in (*THERE.values(), *BACK.values()) for note in notes]
    tested += [note for *_, note in PAIRS]
    for path in (ROOT / "migrations").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "note":
                parts = getattr(node.args[0], "values", node.args)
                texts = [re.escape(p.value) if isinstance(p, ast.Constant) else ".*" for p in parts]
                assert any(re.fullmatch("".join(texts), note) for note in tested), ast.unparse(node)
