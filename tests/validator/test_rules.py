"""Every rule fires on a faulty graph, and on none of its near twins."""

import pytest

import tosa_schema as ts
from tests.ops.boundaries.draft import PAIRS
from tests.validator.examples import ABS, CONST, EXAMPLES, Example
from tosa_schema.validator.explain import explain, summaries


def edit_tensor(graph, index, **fields):
    document = graph.model_dump()
    document["regions"][0]["blocks"][0]["tensors"][index].update(fields)
    return type(graph).model_validate(document)


def without_inputs(graph):
    document = graph.model_dump()
    document["regions"][0]["blocks"][0]["inputs"] = None
    return type(graph).model_validate(document)


SCALED = Example("1.1", "const c BS32_FP8UE8M0_FP4E2M1[64] 1; output c")
# Faults that the text of a sketch cannot express.
EDITS = {
    "ConstantDataTooLong": (CONST, lambda graph: edit_tensor(graph, 0, data=bytes(9))),
    "NeverProduced": (ABS, without_inputs),
    "NoBlocks": (ABS, lambda graph: type(graph)()),
    "ScaleDataTooShort": (SCALED, lambda graph: edit_tensor(graph, 0, scale_data=b"\x7f")),
    "WrongBlockScaling": (SCALED, lambda graph: edit_tensor(graph, 0, scale_type="FP32")),
    "UnrankedTensor": (ABS, lambda graph: edit_tensor(graph, 0, shape=None, is_unranked=True)),
}
# Where one edit makes two faults, or spoils two tensors.
COMPANIONS = {
    "KernelSmallerOne": ["PadLargerEqualKernel"],
    "LevelExceeded": ["LevelExceeded"],
    "RankTooLarge": ["RankTooLarge"],
}


def test_every_code_has_an_example():
    """Those of 1.1 are among the bounds of its operators, and two have tests of their own."""
    bounds = {"WithdrawnOperator", "SizeBuiltIn", "VersionMismatch", *(pair.code for pair in PAIRS)}
    assert sorted({*EXAMPLES, *EDITS, *bounds}) == list(summaries())


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_edit_plants_the_fault_and_no_other(code):
    example = EXAMPLES[code]
    assert ts.validate(example.twin(), **example.options).diagnostics == ()
    report = ts.validate(example.faulty(), **example.options)
    assert [found.code for found in report.diagnostics] == [code, *COMPANIONS.get(code, [])]
    assert report.ok == explain(code).startswith(f"{code} (warning)")


@pytest.mark.parametrize("code", EDITS)
def test_a_changed_field_plants_the_fault_and_no_other(code):
    example, edit = EDITS[code]
    assert ts.validate(example.twin()).diagnostics == ()
    assert [found.code for found in ts.validate(edit(example.twin())).diagnostics] == [code]


@pytest.mark.parametrize("version", ["0.41", "0.80", "1.0", "1.1"])
@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("input y INT32[2]; y = IDENTITY x", ["MultipleProducers"]),
        ("y INT32[2] = IDENTITY x; y = IDENTITY x", ["MultipleProducers"]),
        ("input y INT32[2]; y = CONST", []),
        ("const y INT32[2] 1; y = CONST", ["MultipleProducers"]),
    ],
)
def test_a_tensor_has_one_source_unless_an_input_feeds_a_constant(version, text, codes):
    graph = Example(version, f"input x INT32[2]; {text}; output y").twin()
    assert [found.code for found in ts.validate(graph).errors] == codes


def test_a_constant_with_data_cannot_be_an_input_too():
    graph = Example("0.80", "input c INT32[2]; c = CONST; output c").twin()
    report = ts.validate(edit_tensor(graph, 0, data=bytes(8)))
    assert [found.code for found in report.errors] == ["MultipleProducers"]


def test_padding_to_eight_bytes_is_no_fault():
    assert ts.validate(edit_tensor(CONST.twin(), 0, data=bytes(8))).diagnostics == ()


@pytest.mark.parametrize(
    ("fields", "codes"),
    [
        ({}, []),
        ({"data": b"", "scale_data": b""}, []),
        ({"data": bytes(31)}, ["ConstantDataTooShort"]),
        ({"scale_data": b"\x7f"}, ["ScaleDataTooShort"]),
        ({"scale_data": b""}, ["ScaleDataTooShort"]),
    ],
)
def test_the_initial_value_of_a_variable_is_whole_or_absent(fields, codes):
    graph = Example("1.1", "variable v BS32_FP8UE8M0_FP4E2M1[64] 1").twin()
    assert [found.code for found in ts.validate(edit_tensor(graph, 0, **fields)).errors] == codes


@pytest.mark.parametrize(
    ("version", "declaration", "fields", "code"),
    [
        ("0.80", "BF16[1]", {"data": b"\x01\x00\x80\x3f"}, "ConstantDataOutOfRange"),
        ("1.1", "BS32_FP8UE8M0_FP4E2M1[64]", {"scale_data": b"\x7f"}, "ScaleDataTooShort"),
        ("1.1", "FP4E2M1[64]", {"scale_type": "FP8UE8M0"}, "WrongBlockScaling"),
    ],
)
def test_a_sound_constant_does_not_vouch_for_the_next(version, declaration, fields, code):
    graph = Example(version, f"const a {declaration} 1; const b {declaration} 1").twin()
    assert [found.code for found in ts.validate(edit_tensor(graph, 1, **fields)).errors] == [code]


def test_an_old_bf16_constant_must_have_no_low_bits():
    graph = edit_tensor(CONST.twin(), 0, type="BF16", shape=[1], data=b"\x01\x00\x80\x3f")
    assert [found.code for found in ts.validate(graph).errors] == ["ConstantDataOutOfRange"]


def test_explain_names_operators_and_versions_in_any_case():
    text = explain("mulshiftnotzero")
    assert "MUL (0.41 to 0.60)" in text
    assert "To mend it" in text
    assert explain("InputRank1WrongRank") == explain("WrongRank")


def test_explain_suggests_near_matches():
    with pytest.raises(ts.UsageError, match="did you mean WrongRank"):
        explain("WrongRnak")
