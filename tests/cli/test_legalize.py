"""`legalize` on files of each format."""

from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tests.legalizing.test_driver import INT, RANKS, rescaling
from tests.sketch import sketch
from tosa_schema.builder import Builder

ADD = "tosa.add %a, %b {my.note} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32> loc(#here)"
MIXED = f"""// head
#here = loc("model.py":3:1)
module attributes {{my.attribute}} {{
  func.func private @helper(%a: tensor<2x3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {{
    %0 = {ADD} // tail
    return %0 : tensor<2x3xf32>
  }}
  func.func @main(%x: tensor<2x3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {{
    %0 = call @helper(%x, %b) : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
    %a = math.exp %0 : tensor<2x3xf32>
    %2 = {ADD}
    %3 = math.exp %2 : tensor<2x3xf32>
    return %3 : tensor<2x3xf32>
  }}
  func.func @since_21() -> tensor<1xi8> {{
    %0 = "tosa.const"() <{{values = dense<1> : tensor<1xi8>}}> : () -> tensor<1xi8>
    return %0 : tensor<1xi8>
  }}
  func.func @other(%i: i32) -> i32 {{ return %i : i32 }}
}}
"""
QUANTIZED = "tensor<4x!quant.uniform<i8:f32, 0.5>>"
OLD = f"""func.func @main(%x: tensor<4xi32>) -> {QUANTIZED} {{
  %0 = tosa.rescale %x {{double_round = true, input_zp = 0 : i32, output_zp = 0 : i32,
    multiplier = array<i32: 1073741824>, shift = array<i8: 32>,
    per_channel = false, scale32 = true}}
    : (tensor<4xi32>) -> {QUANTIZED}
  return %0 : {QUANTIZED}
}}
"""
HALF = "tensor<2xbf16>"
EXP = f'%0 = "tosa.exp"(%x) : ({HALF}) -> {HALF}'
HEADS = [
    f"""func.func @f(%x: {HALF} {{my.name}}) -> ({HALF} {{my.name}}) {{
      {EXP}
      return %0 : {HALF}
    }}""",
    f""""func.func"() <{{function_type = ({HALF}) -> {HALF}, sym_name = "f"}}> ({{
    ^bb0(%x: {HALF}):
      {EXP}
      "func.return"(%0) : ({HALF}) -> ()
    }}) : () -> ()""",
]


def legalized(cli, text, flags=""):
    Path("in.mlir").write_text(text)
    cli(f"legalize in.mlir -o out.mlir {flags}")
    return Path("out.mlir").read_text()


@pytest.mark.parametrize("source", ["in.tosa", "in.json", "in.mlir"])
@pytest.mark.parametrize("output", ["out.tosa", "out.json", "out.mlir"])
def test_every_format_to_every_format(cli, source, output):
    ts.save(sketch("1.0", RANKS), source)
    assert "valid TOSA 1.0" in cli(f"legalize {source} --profile {INT} -o {output}").stdout
    outputs = ts.run(ts.load(output), {"a": [[0] * 3, [10] * 3], "b": [1, 2, 3]})
    assert outputs["y"].tolist() == [[1, 2, 3], [11, 12, 13]]


def test_a_refusal_writes_nothing_and_no_file_is_replaced_unasked(cli):
    ts.save(rescaling(), "in.tosa")
    old = Path("in.tosa").read_bytes()
    assert "--allow rounding" in cli(f"legalize in.tosa --profile {INT} -o out.tosa", 1).stderr
    cli(f"legalize in.tosa --profile {INT} --allow rounding -o in.tosa", 2)
    assert (Path("out.tosa").exists(), Path("in.tosa").read_bytes()) == (False, old)
    cli(f"legalize in.tosa --profile {INT} --allow rounding -o in.tosa --force")
    assert ts.validate(ts.load("in.tosa"), profile=INT)


def test_the_change_on_a_given_input_is_printed(cli):
    ts.save(rescaling(), "in.tosa")
    np.save("x.npy", np.ones(64, np.int32))
    result = cli(f"legalize in.tosa --profile {INT} --allow rounding --input x=x.npy -o out.tosa")
    assert "the largest change on the given inputs is 1, in 'y0'" in result.stdout


def test_writing_mlir_fits_the_version_of_its_release(cli):
    ts.save(rescaling("0.80"), "in.tosa")
    assert "EXT-DOUBLEROUND" in cli("legalize in.tosa --profile INT -o out.mlir", 1).stderr
    assert (
        "LLVM 19 has TOSA 0.80" in cli(f"legalize in.tosa --profile {INT} --llvm 19 -o -", 2).stderr
    )


def test_only_the_faulty_operators_of_a_text_change(cli):
    new = legalized(cli, MIXED)
    assert [line for line in MIXED.splitlines() if line not in new and ADD not in line] == []
    assert (new.count("{my.note}"), new.count("loc(#here)"), new.count("// tail")) == (2, 6, 1)
    cli("validate out.mlir")
    Path("out.mlir").unlink()
    assert legalized(cli, new) == new


def test_each_function_s_obstacles_have_their_lines(cli):
    Path("in.mlir").write_text(MIXED)
    message = cli("legalize in.mlir --profile INT -o out.mlir", 1).stderr
    assert "@helper: " in message
    assert "@main: " in message
    assert "in.mlir:5:5" in message


def test_an_old_text_keeps_its_quantized_types(cli):
    assert legalized(cli, OLD, "--profile INT") == OLD
    assert "in.mlir:2:3" in cli(f"legalize in.mlir --profile {INT} -o -", 1).stderr
    new = legalized(cli, OLD, f"--profile {INT} --allow rounding --force")
    assert (new.count(QUANTIZED), new.count("SINGLE_ROUND")) == (3, 1)


@pytest.mark.parametrize("text", HEADS)
def test_a_new_interface_changes_only_the_types_of_a_function(cli, text):
    new = legalized(cli, text, "--profile TOSA-1.0+FP --allow widen")
    assert new.split() == text.replace("bf16", "f32").split()


def test_a_constant_that_is_returned_gets_a_new_type(cli):
    b = Builder()
    b.output("y", b.const([1.5, -2], "BF16"))
    legalized(cli, ts.dumps(b.build(), "mlir").decode(), "--profile FP --allow widen")
    (array,) = ts.run(ts.load("out.mlir"), {}).values()
    assert (array.dtype, array.tolist()) == (np.float32, [1.5, -2])


def test_unknown_sizes_are_no_obstacle_in_mlir(cli):
    text = HEADS[0].replace("tosa.exp", "tosa.abs").replace("2xbf16", "?xi64")
    assert "i64" not in legalized(cli, text, f"--profile {INT} --allow int64")
    cli(f"validate out.mlir --profile {INT}")
    advice = cli(f"validate in.mlir --profile {INT}", 1).stdout
    assert "--allow int64 -o" in advice
    assert "cannot mend" not in advice
    _, *obstacles = cli(f"legalize in.mlir --profile {INT} -o other.mlir", 1).stderr.splitlines()
    assert obstacles
    assert all(line.endswith("(--allow int64 removes this)") for line in obstacles)
    assert "unknown size" not in "".join(obstacles)


def test_a_function_that_another_calls_keeps_its_types(cli):
    call = f"%0 = call @f(%x) : ({HALF}) -> {HALF}\nreturn %0 : {HALF}"
    Path("in.mlir").write_text(f"{HEADS[0]}\nfunc.func @main(%x: {HALF}) -> {HALF} {{\n{call} }}")
    flags = "--profile TOSA-1.0+FP --allow widen -o out.mlir"
    assert "--partition NAME" in cli(f"legalize in.mlir {flags}", 1).stderr
    cli(f"legalize in.mlir --partition main {flags}")


def test_an_operator_with_several_results_is_replaced(cli):
    b = Builder()
    x = b.input("x", "FP32", [2])
    first, second = b.cond_if(b.const(True), lambda: (b.abs(x), b.ceil(x)), lambda: (x, x))
    b.output("y", b.sub(first, second))
    b.output("z", second)
    legalized(cli, ts.dumps(b.build(), "mlir").decode(), "--profile TOSA-1.0+FP")
    outputs = ts.run(ts.load("out.mlir"), {"x": [-1.5, 0.25]})
    assert [array.tolist() for array in outputs.values()] == [[2.5, -0.75], [-1, 1]]


def test_a_binary_of_one_function_says_so(cli):
    text = ts.dumps(sketch("1.0", RANKS), "mlir").decode()
    Path("in.mlir").write_text(text + text.replace("@main", "@other"))
    assert "has only" in cli("legalize in.mlir -o out.tosa").stderr
    Path("in.mlir").write_text(MIXED)
    assert "math.exp" in cli("legalize in.mlir -o other.tosa", 2).stderr
