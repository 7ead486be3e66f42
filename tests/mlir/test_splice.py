"""Migrating MLIR text by editing it."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts
from tosa_schema.migrating.splice import replacing
from tosa_schema.migrating.splice.migration import migrate_mlir


def function(arguments, result, *lines):
    body = "".join(f"  {line}\n" for line in (*lines, f"return %r : {result}"))
    return f"func.func @main({arguments}) -> {result} {{\n{body}}}\n"


def operator(name, operands, result, attributes=""):
    """A function of one operator, in the custom form."""
    names = [f"%x{i}" for i in range(len(operands))]
    arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, operands, strict=True))
    line = f"%r = tosa.{name} {', '.join(names)} {attributes} : ({', '.join(operands)}) -> {result}"
    return function(arguments, result, line)


def migrated(text, llvm=22):
    """The new text, which is verified, needs no second run, and suits that release's own tool."""
    result = migrate_mlir(text.encode(), llvm)
    assert result.verifications or result.warnings
    assert migrate_mlir(result.data, llvm, verify=False).data == result.data
    tool = Path(os.environ.get("LLVM", os.devnull), str(llvm), "bin", "mlir-opt")
    if tool.exists():
        command = [tool, "--allow-unregistered-dialect", "--split-input-file"]
        done = subprocess.run(command, input=result.data, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode()
    return result.data.decode()


F2, F23, F32 = "tensor<2xf32>", "tensor<2x3xf32>", "tensor<3x2xf32>"
OLD = f"""\
// RUN: some-opt %s
!matrix = type {F23}
func @main(%shape: !matrix {{my.name = "x"}}) -> tensor<6xf32> {{
\t%perms = "tosa.const"() {{value = dense<[1, 0]> : tensor<2xi32>}} : () -> tensor<2xi32>
\t// CHECK: "tosa.transpose"
\t%0 = "tosa.transpose"(%shape, %perms) : (!matrix, tensor<2xi32>) -> {F32} loc("a//b")
\t%1 = "my.op"(%0)   {{value = [1,2]}} : ({F32}) -> {F32}
\t%2 = "tosa.abs"( %1 ) : ({F32}) -> {F32}
\t%3 = "tosa.reshape"(%2) {{new_shape = [6], // flat
\t    my.tag}} : ({F32}) -> tensor<6xf32> // done
\treturn %3 : tensor<6xf32>
}}"""
NEW = f"""\
// RUN: some-opt %s
!matrix = {F23}
func.func @main(%shape: !matrix {{my.name = "x"}}) -> tensor<6xf32> {{
\t// CHECK: "tosa.transpose"
\t%0 = "tosa.transpose"(%shape) {{perms = array<i32: 1, 0>}} : (!matrix) -> {F32} loc("a//b")
\t%1 = "my.op"(%0)   {{value = [1,2]}} : ({F32}) -> {F32}
\t%2 = "tosa.abs"( %1 ) : ({F32}) -> {F32}
\t// flat
\t%shape_1 = "tosa.const_shape"() {{values = dense<6> : tensor<1xindex>}} : () -> !tosa.shape<1>
\t%3 = "tosa.reshape"(%2, %shape_1) {{my.tag}} : ({F32}, !tosa.shape<1>) -> tensor<6xf32> // done
\treturn %3 : tensor<6xf32>
}}"""


def test_only_what_needs_it_changes():
    assert migrated(OLD) == NEW


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_line_ends_and_encoding_stay(encoding):
    old, new = (("\ufeff" + text).replace("\n", "\r\n").encode(encoding) for text in (OLD, NEW))
    assert migrate_mlir(old).data == new


def test_bytes_that_are_no_utf_8_stay():
    assert migrate_mlir(b"// caf\xe9\n" + OLD.encode()).data == b"// caf\xe9\n" + NEW.encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_text_of_many_pieces_stays_whole(encoding):
    comment = "".join(f"// {number} caf\xe9 \U0001f600\n" for number in range(20_000))
    result = migrate_mlir((comment + OLD).encode(encoding))
    assert len(list(result.pieces())) > 2
    assert result.data == (comment + NEW).encode(encoding)


def test_each_split_has_its_own_spelling():
    assert migrated(f"{OLD}\n// -----\n{NEW}") == f"{NEW}\n// -----\n{NEW}"


@pytest.mark.parametrize("llvm", [14, 15, 16, 17, 19, 20])
def test_down_and_up_again(llvm):
    old = migrated(NEW, llvm)
    assert "const_shape" not in old
    assert migrated(old).replace("%shape_1", "%s") == NEW.replace("%shape_1", "%s")


def test_a_constant_stays_while_another_dialect_reads_it():
    reader = '\t"my.loop"() ({ "my.use"(%perms) : (tensor<2xi32>) -> () }) : () -> ()\n\treturn'
    assert '%perms = "tosa.const"() {values = ' in migrated(OLD.replace("\treturn", reader))


def test_a_literal_is_copied_as_it_is():
    literal = f"dense< [1.0, // one\n 0x7FC00001] > : {F2}"
    old = function("", F2, f'%r = "tosa.const"() <{{value = {literal}}}> : () -> {F2}')
    assert migrated(old) == old.replace("value", "values")


def test_the_form_stays_where_the_release_reads_it():
    old = operator("reduce_prod", [F23], "tensor<1x3xf32>", "{axis = 0 : i32}")
    assert "tosa.reduce_product %x0 {axis = 0 : i32} :" in migrated(old)
    assert "tosa.reduce_product %x0 axis(0) :" in migrated(old, 24)
    assert '"tosa.reduce_prod"(%x0) <{axis = 0 : i64}> :' in migrated(old, 17)
    assert '"tosa.reduce_prod"(%x0) {axis = 0 : i64} :' in migrated(old, 16)


def test_a_constant_is_shared_only_within_its_block():
    multiply = f"tosa.mul %a, %a {{shift = 0 : i8}} : ({F2}, {F2}) -> {F2}"
    branch = f"{{\n    %y = {multiply}\n    tosa.yield %y : {F2}\n  }}"
    old = function(
        f"%c: tensor<i1>, %a: {F2}",
        F2,
        f"%r = tosa.cond_if %c -> ({F2}) {branch} else {branch}",
        f"%s = {multiply}",
        f"%t = {multiply}",
    )
    new = migrated(old)
    assert "tosa.cond_if %c : tensor<i1> -> " in new
    assert (new.count("tosa.const"), new.count("%shift_2")) == (3, 3)
    assert migrated(new, 15).count('"tosa.yield"') == 2


KIN = f"""\
"module"() ( {{
  "func"() ( {{
  ^bb0(%a: {F2}):
    %c = "std.constant"() {{value = opaque<"_", "0xDEADBEEF"> : {F2}}} : () -> {F2}
    %0 = "std.call"(%a) {{callee = @g}} : ({F2}) -> {F2}
    %1 = "tosa.add"(%0, %c) : ({F2}, {F2}) -> {F2}
    "std.return"(%1) : ({F2}) -> ()
  }}) {{sym_name = "main", type = ({F2}) -> {F2}}} : () -> ()
  func private @g(%a: {F2}) -> {F2} {{
    %c = constant true
    scf.if %c {{ %r = call @h(%a) : ({F2}) -> {F2} }}
    return %a : {F2}
  }}
  func private @h({F2}) -> {F2}
}}) : () -> ()
"""


def test_func_and_its_kin():
    new = migrated(KIN)
    for part in (
        *('"builtin.module"', '"func.func"', '"func.call"', '"func.return"', '"arith.constant"'),
        *("function_type =", "dense_resource<__elided__>", "= func.call @h", "    return %a"),
    ):
        assert part in new
    assert migrated(new, 14) == migrated(KIN, 14).replace('"_"', '"elided_large_const"')


def test_what_an_old_release_cannot_parse_around_the_operators():
    new = f"""\
#a = loc("a")
#b = loc(fused[#a, "b"])
module attributes {{my.flag, tosa.target_env = #tosa.target_env<level = "8k">}} {{
  "func.func"() <{{function_type = () -> {F2}, sym_name = "main"}}> ({{
    %r = "tosa.const"() <{{values = dense_resource<w> : {F2}}}> : () -> {F2} loc(#b)
    "func.return"(%r) : ({F2}) -> ()
  }}) {{my.flag}} : () -> ()
}}
{{-# dialect_resources: {{ builtin: {{ w: "0x040000000000803F00000040" }} }} #-}}
"""
    assert (
        migrated(new, 14)
        == f"""\
#a = loc("a")
#b = loc(fused["a", "b"])
module attributes {{my.flag}} {{
  "builtin.func"() ({{
    %r = "tosa.const"() {{value = dense<[1.000000e+00, 2.000000e+00]> : {F2}}} : () -> {F2} loc(#b)
    "std.return"(%r) : ({F2}) -> ()
  }}) {{type = () -> {F2}, sym_name = "main", my.flag}} : () -> ()
}}
"""
    )


def test_packed_booleans_become_a_list_where_they_are_not_read():
    type = "tensor<9xi1>"
    old = function(
        "", type, f'%r = "tosa.const"() {{value = dense<"0x0501"> : {type}}} : () -> {type}'
    )
    assert '"0x0501"' in migrated(old)
    assert "[true, false, true, false, false, false, false, false, true]" in migrated(old, 23)


def test_fully_connected_keeps_types_location_and_foreign_attributes():
    byte, word = "!quant.uniform<i8:f32, 0.5:-3>", "!quant.uniform<i32:f32, 0.25>"
    operands = [f"tensor<3x4x{byte}>", "tensor<2x4x!quant.uniform<i8:f32, 0.5>>", "tensor<2xi32>"]
    attributes = "{my.tag, quantization_info = #tosa.conv_quant<input_zp = -3, weight_zp = 0>}"
    old = operator("fully_connected", operands, f"tensor<3x2x{word}>", attributes)
    lines = migrated(old.replace("\n  return", ' loc("fc")\n  return')).splitlines()
    (convolution,) = [line for line in lines if "my.tag" in line]
    assert "tosa.conv2d" in convolution
    assert f"(tensor<3x1x1x4x{byte}>" in convolution
    assert convolution.endswith(f'-> tensor<3x1x1x2x{word}> loc("fc")')
    assert lines[-3].startswith("  %r = tosa.reshape")


def _rescale(zero_point):
    return (
        f"{{input_zp = {zero_point} : i32, output_zp = 0 : i32, multiplier = array<i32: 16384>, "
        "shift = array<i8: 15>, scale32 = false, double_round = false, per_channel = false}"
    )


def test_an_int48_product_is_reshaped_after_its_rescale():
    wide, types = "tensor<3x2xi48>", ["tensor<3x4xi16>", "tensor<2x4xi8>", "tensor<2xi48>"]
    zero_points = "{quantization_info = #tosa.conv_quant<input_zp = 0, weight_zp = 0>}"
    old = function(
        "%x: {}, %w: {}, %b: {}".format(*types),
        "tensor<3x2xi16>",
        f"%a = tosa.fully_connected %x, %w, %b {zero_points} : ({', '.join(types)}) -> {wide}",
        "// between",
        f"%r = tosa.rescale %a {_rescale(0)} : ({wide}) -> tensor<3x2xi16>",
    )
    new = migrated(old)
    assert new.index("conv2d") < new.index("// between") < new.index("tosa.rescale")


def test_an_unsigned_type_stays_where_the_rescale_is_split():
    new = migrated(operator("rescale", ["tensor<3xui8>"], "tensor<3xi32>", _rescale(131)))
    assert new.count("tosa.rescale") == 2
    assert "(%x0: tensor<3xui8>)" in new


def test_a_signless_type_is_not_taken_for_an_unsigned_one():
    new = migrated(operator("rescale", ["tensor<3xui8>"], "tensor<3xi8>", _rescale(3)))
    assert "input_unsigned" not in migrated(new, 19)
    with pytest.raises(ts.MigrationError, match="input_unsigned"):
        migrate_mlir(new.replace("ui8", "i8").encode(), 19, verify=False)


def test_unequal_ranks_are_reshaped_and_pow_gets_no_guard():
    old = operator("pow", [F32, F2], F32)
    assert migrate_mlir(old.encode(), 19).data == old.encode()
    new = migrated(old)
    assert [word for word in new.split() if word.startswith("tosa.")] == [
        *("tosa.const_shape", "tosa.reshape", "tosa.pow")
    ]


def test_one_bias_is_repeated_for_a_release_that_does_not():
    operands = ["tensor<1x2x2x1xf32>", "tensor<3x1x1x1xf32>", "tensor<1xf32>"]
    sizes = "{pad = array<i64: 0,0,0,0>, stride = array<i64: 1,1>, dilation = array<i64: 1,1>}"
    assert "tosa.tile" in migrated(operator("conv2d", operands, "tensor<1x2x2x3xf32>", sizes), 17)


@pytest.mark.parametrize(("key", "llvm", "index"), [("value", 22, 2), ("values", 19, 1)])
def test_argmax_ranks_nan_as_the_old_release_did(key, llvm, index):
    old = function(
        "%x: tensor<4xf32>",
        "tensor<i32>",
        f'%era = "tosa.const"() <{{{key} = dense<1> : tensor<1xi8>}}> : () -> tensor<1xi8>',
        "%r = tosa.argmax %x {axis = 0 : i32} : (tensor<4xf32>) -> tensor<i32>",
    )
    inputs = {"x": np.array([1, np.nan, 3, 2], np.float32)}
    assert [*ts.run(ts.loads(migrated(old, llvm)), inputs).values()] == [index]


def test_obstacles_have_their_place():
    old = operator("maximum", [F2, F2], F2, "{nan_mode = IGNORE}")
    with pytest.raises(ts.MigrationError, match=r"2:3: tosa\.maximum: .*IGNORE") as caught:
        migrate_mlir(old.encode(), 19)
    assert len(caught.value.obstacles) == 1


def test_a_rewrite_on_a_type_that_tosa_lacks_is_refused():
    old = operator("add", ["tensor<3x2xf64>", "tensor<2xf64>"], "tensor<3x2xf64>")
    with pytest.raises(ts.MigrationError, match="tensor<3x2xf64>"):
        migrate_mlir(old.encode())


def test_an_invalid_function_keeps_its_fault_with_a_warning():
    bounds = "{min_int = 0 : i64, max_int = 6 : i64, min_fp = 0.0 : f32, max_fp = 0.0 : f32}"
    result = migrate_mlir(operator("clamp", ["tensor<2xi32>"], "tensor<2xi32>", bounds).encode())
    assert b"max_val = 6 : i32" in result.data
    assert "@main: the graph is not valid" in result.warnings[0]
    assert not result.verifications


def test_unknown_sizes_are_verified_and_no_fault():
    result = migrate_mlir(operator("negate", ["tensor<?xf32>"], "tensor<?xf32>").encode())
    assert result.verifications
    assert not result.warnings


def test_a_wrong_edit_is_caught(monkeypatch):
    right = replacing.operator_text
    monkeypatch.setattr(
        replacing, "operator_text", lambda *given: right(*given).replace("axis = 0", "axis = 1")
    )
    old = operator("reverse", [F23], F23, "{axis = 0 : i64}").encode()
    with pytest.raises(ts.MigrationError, match="@main: the new graph computes something else"):
        migrate_mlir(old)
    assert b"axis = 1" in migrate_mlir(old, verify=False).data


@pytest.mark.parametrize("llvm", [13, 25, "22"])
def test_only_known_releases(llvm):
    with pytest.raises(ts.UsageError, match="14 to 24"):
        migrate_mlir(OLD.encode(), llvm)
