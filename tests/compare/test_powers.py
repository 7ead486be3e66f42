"""`verify` leaves out no input on which two versions of POW differ."""

import numpy as np
import pytest

import tosa_schema as ts
from tests.powers import power_of
from tests.sketch import blocks_of, sketch
from tosa_schema.migrations.route import migrate_unchecked


def plain(version, bases=None, exponents=None):
    return power_of(version, "FP32", bases, exponents)[0]


@pytest.mark.parametrize(
    ("first", "second", "bases", "exponents", "status"),
    [
        ("0.80", "1.0", None, None, "different"),
        ("0.90", "1.0", None, [8], "different"),
        ("0.80", "1.0", [2], None, "different"),
        ("0.80", "1.0", [0, 2], [0.5], "same"),
        ("0.80", "0.90", None, None, "different"),
        ("0.90", "0.60", None, [0], "different"),
        ("0.80", "0.90", None, [2], "same"),
        ("0.90", "0.80", [2], None, "same"),
        ("0.60", "0.80", None, None, "same"),
        ("1.0", "0.90", None, None, "same"),
        ("1.0", "0.80", None, None, "same"),
    ],
)
def test_a_plain_pow_of_another_version(first, second, bases, exponents, status):
    result = ts.verify(plain(first, bases, exponents), plain(second, bases, exponents))
    assert (result.status, result.proved) == (status, status == "same")


@pytest.mark.parametrize("exponents", [None, [0]])
@pytest.mark.parametrize(("first", "second"), [("0.80", "0.90"), ("0.90", "0.80")])
def test_the_guard_of_zero_to_the_power_zero_is_proved(first, second, exponents):
    old = plain(first, None, exponents)
    new = ts.migrate(old, second, verify=False)
    assert ts.verify(old, new).proved
    assert ts.verify(new, old).proved
    assert not ts.verify(plain(second, None, exponents), new).ok


@pytest.mark.parametrize("target", ["0.90", "1.0"])
def test_plain_operators_pass_the_check_of_their_own_migration(target):
    kept = migrate_unchecked(plain("0.80"), target, ts.Limits(), plain_operators=True).graph
    assert ts.migrate(plain("0.80"), target, plain_operators=True) == kept


def mutants(graph):
    """Each has one constant changed, or the choices of one SELECT swapped."""
    (block,) = blocks_of(graph)
    changed = np.float32(0.25).tobytes()
    edits = [
        ("tensors", index, {"data": changed})
        for index, tensor in enumerate(block.tensors)
        if tensor.data and tensor.type == "FP32"
    ]
    edits += [
        ("operators", index, {"inputs": [op.inputs[place] for place in (0, 2, 1)]})
        for index, op in enumerate(block.operators)
        if op.op == "SELECT"
    ]
    for field, index, edit in edits:
        fields = graph.model_dump()
        fields["regions"][0]["blocks"][0][field][index].update(edit)
        yield type(graph).model_validate(fields)


@pytest.mark.parametrize(("target", "count"), [("0.90", 3), ("1.0", 14)])
def test_no_faulty_form_passes(target, count):
    old = sketch("0.80", "input x FP32[1]\ninput y FP32[1]\nz FP32[1] = POW x y\noutput z")
    verdicts = [ts.verify(old, mutant).ok for mutant in mutants(ts.migrate(old, target))]
    assert verdicts == [False] * count
