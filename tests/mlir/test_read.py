"""Functions of MLIR text as graphs: what they compute, their version, and what is refused."""

import numpy as np
import pytest

import tosa_schema as ts
from tosa_schema.mlir.read import default_entry, entries, read_function
from tosa_schema.mlir.syntax import TextError, parse
from tosa_schema.mlir_guards import guarded
from tosa_schema.ops.fitting import exact_stride

F = "tensor<2xf32>"
OLD = '%old = "tosa.const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>'
NEW = '%new = "tosa.const"() {values = dense<2.0> : tensor<f32>} : () -> tensor<f32>'


def function(arguments, result, *lines, name="main"):
    """A function that returns `%r`."""
    body = "\n".join(f"  {line}" for line in lines)
    return f"func.func @{name}({arguments}) -> {result} {{\n{body}\n  return %r : {result}\n}}\n"


def read(text, **options):
    return read_function(default_entry(entries(parse(text))), guards=guarded, **options)


def run(text, *arrays):
    graph = read(text).graph
    names = [value.name for value in ts.normalize(graph).inputs]
    arrays = [np.float32(array) if isinstance(array, list) else array for array in arrays]
    (result,) = ts.run(graph, dict(zip(names, arrays, strict=True))).values()
    return result.tolist()


def codes(text):
    return [error.code for error in ts.validate(read(text).graph).errors]


def test_the_spelling_decides_the_version():
    absolute = f"%r = tosa.abs %x : ({F}) -> {F}"
    cast = f"%r = tosa.cast %x : ({F}) -> tensor<2xi64>"
    assert read(function(f"%x: {F}", F, absolute)).graph.VERSION == "1.0"
    assert read(function(f"%x: {F}", F, OLD, absolute)).graph.VERSION == "0.80"
    assert read(function(f"%x: {F}", F, OLD, absolute.replace("abs", "sin"))).graph.VERSION == "1.0"
    assert read(function(f"%x: {F}", F, absolute), version="0.60").graph.VERSION == "0.60"
    wide = cast.replace(F, "tensor<2xi32>")
    assert read(function("%x: tensor<2xi32>", "tensor<2xi64>", wide)).graph.VERSION == "1.1"


def test_unequal_ranks_keep_their_meaning_only_where_a_release_allowed_them():
    add = f"%r = tosa.add %x, %y : (tensor<2x1xf32>, {F}) -> tensor<2x2xf32>"
    parts = f"%x: tensor<2x1xf32>, %y: {F}", "tensor<2x2xf32>"
    assert run(function(*parts, add), [[10], [20]], [1, 2]) == [[11, 12], [21, 22]]
    assert read(function(*parts, add)).releases == {18, 19}
    assert codes(function(*parts, NEW, add)) == ["RankMismatch"]


def test_a_stride_with_a_remainder_rounds_down():
    x, r = "tensor<1x5x2x1xf32>", "tensor<1x2x1x1xf32>"
    window = "kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 1>"
    pool = f"%r = tosa.max_pool2d %x {{{window}}} : ({x}) -> {r}"
    image = np.arange(10, dtype=np.float32).reshape(1, 5, 2, 1)
    assert np.ravel(run(function(f"%x: {x}", r, OLD, pool), image)).tolist() == [3, 7]
    assert codes(function(f"%x: {x}", r, NEW, pool)) == ["PoolingOutputShapeNonInteger"]


def test_the_end_padding_is_lowered_before_the_input_is_cut():
    parameters = {"pad": (0, 1, 1, 0), "stride": (4, 2), "dilation": (2, 1)}
    trimmed = exact_stride("CONV2D", [(1, 9, -1, 3), (8, 2, 2, 3)], parameters)
    assert trimmed == ((0, 0, 1, 0), (1, 7, -1, 3))


@pytest.mark.parametrize(("beside", "version"), [("abs", "0.70"), ("erf", "0.80"), ("sin", "1.0")])
def test_an_old_argmax_skips_nan_in_any_version(beside, version):
    x, r = "tensor<3xf32>", "tensor<i32>"
    other = f"%o = tosa.{beside} %old : (tensor<f32>) -> tensor<f32>"
    argmax = f"%r = tosa.argmax %x {{axis = 0 : i32}} : ({x}) -> {r}"
    text = function(f"%x: {x}", r, OLD, other, argmax)
    assert version == read(text).graph.VERSION
    assert run(text, [5, np.nan, 1]) == 0
    assert run(text, [np.nan, -np.inf, -np.inf]) == 0


SINE = "%sine = tosa.sin %old : (tensor<f32>) -> tensor<f32>"
WIDE = '%wide = "tosa.const"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>'
AS_OLD = {"0.x": [OLD], "1.0": [OLD, SINE], "1.1": [WIDE], "no era": []}


@pytest.mark.parametrize("beside", AS_OLD.values(), ids=AS_OLD)
@pytest.mark.parametrize("size", ["4", "?"])
@pytest.mark.parametrize(
    ("op", "type", "operands", "results"),
    [
        ("pow", "f32", [[0, -2, -2, 0], [0, 3, 2, -1]], [1, -8, 4, np.inf]),
        ("logical_left_shift", "i8", [[3, 3, -3, 3], [7, 8, 31, 1]], [-128, 0, 0, 6]),
        ("logical_right_shift", "i16", [[-3, -3, -3, 3], [15, 16, 31, 1]], [1, 0, 0, 1]),
    ],
)
def test_an_old_operator_keeps_its_domain(op, type, operands, results, size, beside):
    t = f"tensor<{size}x{type}>"
    text = function(f"%x: {t}, %y: {t}", t, *beside, f"%r = tosa.{op} %x, %y : ({t}, {t}) -> {t}")
    arrays = np.array(operands, {"f32": "f4", "i8": "i1", "i16": "i2"}[type])
    assert run(text, *arrays) == results
    if size != "?":
        binary = ts.loads(ts.dumps(ts.migrate(read(text).graph, "1.1"), "binary"))
        assert ts.run(binary, dict(zip("xy", arrays, strict=True)))["output0"].tolist() == results


@pytest.mark.parametrize(("exponent", "result"), [(1, -2), (3, -8), (0, 1), (9, -512)])
def test_an_old_pow_by_a_constant_of_lower_rank(exponent, result):
    constant = OLD.replace("2.0", f"{exponent}.0")
    power = f"%r = tosa.pow %x, %old : ({F}, tensor<f32>) -> {F}"
    assert run(function(f"%x: {F}", F, constant, SINE, power), [-2, 1]) == [result, 1]


def test_a_new_pow_gets_no_guard_and_a_faulty_one_keeps_its_fault():
    power = f"%r = tosa.pow %x, %x : ({F}, {F}) -> {F}"
    with pytest.raises(ts.UnpredictableError):
        run(function(f"%x: {F}", F, NEW, power), [-2, 1])
    text = function(f"%x: {F}", F, OLD, SINE, power)
    assert codes(text.replace(F, "tensor<2xi32>")) == ["WrongInputType"]


def test_fully_connected_may_stand_beside_a_newer_operator():
    x, w, r = "tensor<1x2xf32>", "tensor<1x2xf32>", "tensor<1x1xf32>"
    text = function(
        f"%x: {x}, %w: {w}, %b: tensor<1xf32>",
        r,
        f"%c = tosa.cos %x : ({x}) -> {x}",
        f"%r = tosa.fully_connected %c, %w, %b : ({x}, {w}, tensor<1xf32>) -> {r}",
    )
    assert run(text, [[0, 0]], [[2, 3]], [10]) == [[15]]


def test_vague_results_are_worked_out():
    text = function(
        f"%x: {F}",
        "tensor<?xf32>",
        f"%a = tosa.abs %x : ({F}) -> tensor<*xf32>",
        "%r = tensor.cast %a : tensor<*xf32> to tensor<?xf32>",
    )
    assert codes(text) == []
    assert run(text, [-1, 2]) == [1, 2]


def test_a_cast_that_contradicts_its_operand_is_a_fault():
    text = function(
        f"%x: {F}",
        "tensor<3xf32>",
        f"%a = tosa.abs %x : ({F}) -> tensor<?xf32>",
        "%r = tensor.cast %a : tensor<?xf32> to tensor<3xf32>",
    )
    assert codes(text) == ["OutputShapeMismatch"]


@pytest.mark.parametrize("era", [OLD, NEW])
def test_a_loop_carries_what_it_captures(era):
    s, b = "tensor<f32>", "tensor<i1>"
    text = function(
        f"%start: {s}, %end: {s}, %step: {s}",
        s,
        era,
        f'%r = "tosa.while_loop"(%start) ({{ ^bb0(%i: {s}):',
        f'  %go = "tosa.greater"(%end, %i) : ({s}, {s}) -> {b}',
        f'  "tosa.yield"(%go) : ({b}) -> ()',
        f"}}, {{ ^bb0(%i: {s}):",
        f'  %next = "tosa.add"(%i, %step) : ({s}, {s}) -> {s}',
        f'  "tosa.yield"(%next) : ({s}) -> ()',
        f"}}) : ({s}) -> {s}",
    )
    assert run(text, *np.float32([1, 9, 3])) == 10


def test_a_cond_if_that_lost_its_operands_asks_for_the_generic_form():
    branch = f"{{ tosa.yield %arg3 : {F} }}"
    text = function("%c: tensor<i1>", F, f"%r = tosa.cond_if %c -> ({F}) {branch} else {branch}")
    with pytest.raises(TextError, match=r"2:.*generic"):
        read(text)


def calling(name, callee):
    calls = [f"%{r} = call @{callee}(%{x}) : ({F}) -> {F}" for r, x in ("ax", "ra")]
    return function(f"%x: {F}", F, *calls, name=name)


DOUBLE = function(f"%x: {F}", F, f"%r = tosa.add %x, %x : ({F}, {F}) -> {F}", name="double")


def test_calls_are_inlined():
    assert run(calling("main", "double") + DOUBLE, [1, 2]) == [4, 8]


def test_recursion_and_blow_up_are_refused():
    with pytest.raises(TextError, match="calls itself"):
        read(calling("main", "main"))
    names = ["main", *(f"f{number}" for number in range(40)), "double"]
    with pytest.raises(ts.LimitError, match="inlined"):
        read("".join(map(calling, names, names[1:])) + DOUBLE)


def test_the_interface_keeps_its_names():
    named = '{tosa.tensor_name = "in put"}'
    text = f"""func.func @f(%x: {F} {named}, %y: {F}) -> ({F} {named}, {F}, {F}) {{
      %a = tosa.abs %y : ({F}) -> {F}
      return %x, %a, %a : {F}, {F}, {F}
    }}"""
    graph = ts.normalize(read(text).graph)
    assert [value.name for value in graph.inputs] == ["in put", "y"]
    assert [value.name for value in graph.outputs] == ["in put", "output1", "output2"]


MIXED = function(
    f"%x: {F}, %m: memref<2xf32>",
    F,
    f"%a = tosa.abs %x : ({F}) -> {F}",
    f"%b = math.sqrt %a : {F}",
    f"%r = scf.execute_region -> {F} {{",
    f"  %c = tosa.exp %b : ({F}) -> {F}",
    f"  scf.yield %c : {F}",
    "}",
)


def test_other_dialects_give_and_take_stand_ins():
    found = read(MIXED)
    graph = ts.normalize(found.graph)
    assert [value.name for value in graph.inputs] == ["x", "%b <from math.sqrt>"]
    assert [value.name for value in graph.outputs] == ["%a <to math.sqrt>", "%c <to scf.yield>"]
    assert found.foreign == ("math.sqrt", "scf.execute_region", "scf.yield")
    with pytest.raises(ts.UsageError, match=r"math\.sqrt"):
        ts.run(ts.migrate(found.graph, "0.80"), {})


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("foo.print %x : tensor<2xf32>", "foo.print"),
        (
            f'"tosa.const"() {{values = dense_resource<__elided__> : {F}}} : () -> {F}',
            "elided",
        ),
    ],
)
def test_what_a_graph_lacks_keeps_it_from_running(line, reason):
    graph = read(function(f"%x: {F}", F, line, f"%r = tosa.abs %x : ({F}) -> {F}")).graph
    assert ts.validate(graph).ok
    with pytest.raises(ts.UsageError, match=reason):
        ts.run(graph, {"x": np.float32([1, 2])})


def test_a_fault_within_another_dialect_has_its_position():
    found = read(MIXED.replace("tosa.exp", "tosa.clz"))
    (error, *_) = ts.validate(found.graph).errors
    assert found.position(error.location) == (5, 5)


def test_a_constant_apply_scale_is_a_rescale():
    i, b = "tensor<2xi32>", "tensor<2xi8>"
    text = function(
        f"%x: {i}",
        i,
        f'%m = "tosa.const"() {{value = dense<1073741824> : {i}}} : () -> {i}',
        f'%s = "tosa.const"() {{value = dense<32> : {b}}} : () -> {b}',
        f"%r = tosa.apply_scale %x, %m, %s {{double_round = false}} : ({i}, {i}, {b}) -> {i}",
    )
    assert run(text, np.int32([10, -7])) == [3, -2]


def test_unsigned_arithmetic_is_never_read_as_signed():
    u = "tensor<2xui8>"
    text = function(f"%x: {u}", F, NEW, f"%r = tosa.cast %x : ({u}) -> {F}")
    assert run(text, np.int8([-1, 1])) == [255, 1]
    bounds = "{min_val = 0 : ui8, max_val = 9 : ui8}"
    assert codes(function(f"%x: {u}", u, f"%r = tosa.clamp %x {bounds} : ({u}) -> {u}"))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (f"%r = tosa.abs %y : ({F}) -> {F}", "%y is not defined"),
        (f"%r = tosa.abs %x : (tensor<3xf32>) -> {F}", "another type"),
        (f"%x = tosa.abs %x : ({F}) -> {F}", "defined twice"),
        (f"%r = tosa.variable_read @v : {F}", "no variable"),
        (f"%r = tosa.transpose %x, %p : ({F}, tensor<1xi32>) -> {F}", "no constant"),
    ],
)
def test_what_no_graph_can_stand_for_is_refused_at_its_place(line, reason):
    with pytest.raises(TextError, match=f"^2:3: .*{reason}"):
        read(function(f"%x: {F}, %p: tensor<1xi32>", F, line))


def test_any_other_apply_scale_is_arithmetic_on_int64():
    i, b = "tensor<3xi32>", "tensor<3xi8>"
    scale = f"%r = tosa.apply_scale %x, %m, %s {{double_round = true}} : ({i}, {i}, {b}) -> {i}"
    text = function(f"%x: {i}, %m: {i}, %s: {b}", i, scale)
    values, multipliers = np.int32([5, -2, 5]), np.int32([2**30, 2**30, 3])
    assert run(text, values, multipliers, np.int8([32, 32, 2])) == [2, -1, 4]


def test_operators_outside_a_func_are_read_too():
    text = f"""util.func public @f(%x: {F}) -> {F} {{
      %0 = tosa.clz %x : ({F}) -> {F}
      util.return %0 : {F}
    }}
    %y = "test.give"() : () -> {F}
    %1 = tosa.abs %y : ({F}) -> {F}"""
    found = entries(parse(text))
    assert [entry.name for entry in found] == ["f", "test.give"]
    assert [ts.validate(read_function(entry).graph).ok for entry in found] == [False, True]
