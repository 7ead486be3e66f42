"""`tosa-schema verify` exits with 0 for a proof alone, and saves what shows a difference."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tests.codec.programs import program
from tosa_schema.builder import Builder


def function(name, op, argument="x", type="tensor<4xf32>"):
    signature = f" : ({type}) -> {type}" if op.startswith("tosa") else f" : {type}"
    return (
        f"func.func @{name}(%{argument}: {type}) -> {type} {{\n"
        f"  %0 = {op} %{argument}{signature}\n  return %0 : {type}\n}}\n"
    )


def graph(compute, type="FP32"):
    b = Builder()
    b.output("y", compute(b, b.input("x", type, [4])))
    return b.build()


@pytest.fixture
def divisions(cli):
    ts.save(graph(lambda b, x: b.intdiv(x, 1000), "INT32"), "a.tosa")
    ts.save(graph(lambda b, x: b.intdiv(x, 1001), "INT32"), "b.json")


@pytest.mark.parametrize("new", ["new.tosa", "new.json", "new.mlir"])
def test_a_migration_is_proved_in_every_format(cli, new):
    cli(f"migrate old.json -o {new}")
    assert cli(f"verify old.json {new}").stdout == "same: all operators match\n"


def test_samples_are_no_proof(cli):
    ts.save(graph(lambda b, x: b.intdiv(x, 6), "INT32"), "a.tosa")
    ts.save(graph(lambda b, x: b.intdiv(b.intdiv(x, 2), 3), "INT32"), "b.tosa")
    (verdict,) = json.loads(cli("verify a.tosa b.tosa --json", 1).stdout)
    assert (verdict["status"], verdict["ok"], verdict["inputs"]) == ("tested", False, {})


def test_run_repeats_a_difference_from_the_saved_inputs(cli, divisions):
    verdict, advice = cli("verify a.tosa b.json -o shown", 1).stdout.splitlines()
    assert verdict.startswith("different: block main, operator 1 INTDIV")
    flags = " ".join(shlex.split(advice)[-2:])
    cli(f"run a.tosa {flags} -o a")
    cli(f"run b.json {flags} -o b")
    assert (np.load("a/y.npy") != np.load("b/y.npy")).any()
    (record,) = json.loads(cli("verify a.tosa b.json -o shown --json", 1).stdout)
    assert (record["first"]["operator"], record["tensor"]) == ("INTDIV", "y")
    assert record["inputs"] == {"x": str(Path("shown/x.npy"))}


def test_no_file_of_the_user_is_replaced(cli, divisions):
    np.save("x.npy", np.full(4, 1000, np.int32))
    before = Path("x.npy").read_bytes()
    assert "--force" in cli("verify a.tosa b.json -o .", 2).stderr
    assert "x~2.npy" in cli("verify a.tosa b.json -o . --force --input x=x.npy", 1).stdout
    assert Path("x.npy").read_bytes() == before
    assert np.load("x~2.npy").tolist() == [1000] * 4


def test_each_function_gets_a_verdict(cli):
    Path("a.mlir").write_text("".join(function(n, "tosa.abs") for n in "fgh"))
    Path("b.mlir").write_text(function("g", "tosa.exp") + function("f", "tosa.abs", "arg0"))
    f, g, h = cli("verify a.mlir b.mlir", 1).stdout.splitlines()
    assert (f, h) == ("@f: same: all operators match", "@h: different: only the first file has it")
    assert g.startswith("@g: different: a.mlir:6:3, ")
    cli("verify a.mlir b.mlir --partition f")
    assert "--partition" in cli("verify a.mlir b.mlir --input x=x.npy", 2).stderr


def test_the_names_of_mlir_do_not_count(cli):
    Path("a.mlir").write_text(function("f", "tosa.abs", "arg0"))
    b = Builder()
    b.output("y", b.abs(b.input("x", "FP32", [4])))
    ts.save(b.build(), "b.tosa")
    cli("verify a.mlir b.tosa")
    cli("diff b.tosa a.mlir")


def test_other_dialects_are_never_proved(cli):
    for name, op in ("a", "math.sin"), ("b", "math.cos"):
        Path(f"{name}.mlir").write_text(function("f", "tosa.abs") + function("g", op))
    cli("verify a.mlir a.mlir")
    assert "@g: unverified" in cli("verify a.mlir b.mlir", 1).stdout
    assert "@g, which has no TOSA operator, is changed" in cli("diff a.mlir b.mlir", 1).stdout
    mixed = function("f", "tosa.abs").replace("return %0", "%1 = math.sin %0 : T\n return %1")
    Path("c.mlir").write_text(mixed.replace("T", "tensor<4xf32>"))
    assert "not TOSA: math.sin" in cli("verify c.mlir c.mlir", 1).stdout


def test_equal_partitions_do_not_make_two_programs_the_same(cli):
    part = ("TOSABackend", ts.dumps(graph(Builder.abs)))
    Path("a.pte").write_bytes(program(part, ("XnnpackBackend", b"one")))
    Path("b.pte").write_bytes(program(part, ("XnnpackBackend", b"two")))
    assert "the rest of the programs: unverified" in cli("verify a.pte b.pte", 1).stdout
    assert cli("verify a.pte b.pte --partition 0").stdout.startswith("same")


def test_programs_are_compared_in_each_partition(cli):
    kept, old, new = (ts.dumps(graph(op)) for op in (Builder.abs, Builder.exp, Builder.tanh))
    Path("a.pte").write_bytes(program(("TOSABackend", kept), ("TOSABackend", old)))
    Path("b.pte").write_bytes(program(("TOSABackend", kept), ("TOSABackend", new)))
    Path("kept.tosa").write_bytes(kept)
    verdicts = json.loads(cli("verify a.pte b.pte --json", 1).stdout)
    assert [v["status"] for v in verdicts] == ["same", "different", "unverified"]
    cli("verify a.pte a.pte")
    assert cli("diff a.pte b.pte", 1).stdout.endswith(f"in {verdicts[1]['graph']}\n")
    number = verdicts[0]["graph"].split()[-1]
    cli(f"verify a.pte kept.tosa --partition {number}")
