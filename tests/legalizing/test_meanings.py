"""The faults that have one meaning, and their neighbours that have more."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import tosa_schema as ts
from tests.ops.boundaries.pairs import graph_of
from tests.sketch import kinds
from tosa_schema.builder import Builder
from tosa_schema.ir.write import write
from tosa_schema.legalizing.driver import fitted, read_request

VERSIONS = ["0.41", "0.60", "0.80", "0.90", "1.0", "1.1"]


def numbers(*shape):
    return np.random.default_rng(0).integers(-99, 99, shape)


def broken(b, version, **shapes):
    """A built graph in which some tensors are declared with other shapes."""
    graph = ts.normalize(b.build(version))
    for name, shape in shapes.items():
        graph.entry.values[name].set_shape(shape)
    return write(graph)


def mended(graph, step, count=1):
    result = ts.legalize_with_notes(graph)
    assert result.steps == {step: count}
    assert ts.validate(result.graph).ok
    assert result.graph.VERSION == graph.VERSION
    return result.graph


def refused(graph):
    with pytest.raises(ts.MigrationError):
        ts.legalize(graph)


def difference(version, x, z, y):
    b = Builder()
    b.output("y", b.sub(b.input("x", "INT32", [1]), b.input("z", "INT32", [1])))
    return broken(b, version, x=x, z=z, y=y)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(("x", "z"), [((3, 3), (3,)), ((3, 1), (2, 1, 4)), ((), (2, 3))])
def test_unequal_ranks_broadcast_as_in_numpy(version, x, z):
    inputs = {"x": numbers(*x), "z": 3 * numbers(*z)}
    expected = inputs["x"] - inputs["z"]
    graph = mended(difference(version, x, z, expected.shape), "ranks")
    assert ts.run(graph, inputs)["y"].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("x", "z", "y"), [((3, 4), (3,), (3, 4)), ((3, 1), (4,), (3, 1)), ((4,), (4,), (1, 4))]
)
def test_ranks_that_numpy_would_not_give_are_refused(x, z, y):
    refused(difference("1.0", x, z, y))


def test_two_unknown_sizes_are_more_than_a_reshape_can_keep():
    graph = difference("1.0", (2, -1, -1), (-1, -1), (2, -1, -1))
    with pytest.raises(ts.MigrationError, match="has rank 2"):
        ts.legalize(graph)


def pool(version, size, result, pad=(0, 0, 0, 0), average=False):
    b = Builder()
    apply = b.avg_pool2d if average else b.max_pool2d
    x = b.input("x", "FP32", [1, 6 - pad[0] - pad[1], 6 - pad[2] - pad[3], 1])
    b.output("y", apply(x, kernel=3, stride=3, pad=pad))
    return broken(b, version, x=(1, *size, 1), y=(1, *result, 1))


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize(
    ("size", "pad", "is_cut"),
    [((8, 7), (0, 0, 0, 0), True), ((5, 6), (1, 2, 0, 1), False), ((7, 6), (0, 1, 1, 0), True)],
)
def test_a_pool_drops_its_remainder(version, average, size, pad, is_cut):
    x = numbers(*size).astype(np.float32)
    padded = np.pad(x, [pad[:2], pad[2:]], constant_values=np.nan)
    windows = sliding_window_view(padded, (3, 3))[::3, ::3]
    expected = (np.nanmean if average else np.nanmax)(windows, axis=(2, 3))
    graph = mended(pool(version, size, expected.shape, pad, average), "strides")
    assert ("SLICE" in kinds(graph)) == is_cut
    got = ts.run(graph, {"x": x[None, :, :, None]})["y"][0, :, :, 0]
    np.testing.assert_allclose(got, expected, rtol=1e-6)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_dilated_convolution_drops_its_remainder(version):
    b, weight, x = Builder(), numbers(1, 2, 2, 1).astype(np.int8), numbers(1, 8, 6, 1)
    b.output("y", b.conv2d(b.input("x", "INT8", [1, 6, 6, 1]), weight, stride=3, dilation=2))
    graph = mended(broken(b, version, x=x.shape), "strides")
    windows = sliding_window_view(x[0, :, :, 0], (3, 3))[::3, ::3, ::2, ::2]
    expected = (windows * weight[0, :, :, 0]).sum((2, 3))
    assert ts.run(graph, {"x": x})["y"][0, :, :, 0].tolist() == expected.tolist()


def test_an_output_that_is_rounded_up_is_refused_as_it_was_written():
    with pytest.raises(ts.MigrationError, match="is no multiple of 3"):
        ts.legalize(pool("1.0", (8, 8), (3, 3)))


def clamp(version, low, high, type="INT32", result="INT32[4]"):
    old = version.startswith("0")
    bounds = f"min_val={type}({low}) max_val={type}({high}) nan_mode=PROPAGATE"
    bounds = f"min_int={low} max_int={high}" if old else bounds
    return graph_of(version, f"x {type}[4]; y {result} = CLAMP x | Clamp {bounds}; output y")


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("low", "high", "operators"),
    [
        (-70000, 5, ["MAXIMUM", "MINIMUM"]),
        (0, 2**31 - 1, ["MAXIMUM"]),
        (-(2**31), 7, ["MINIMUM"]),
        (-(2**31), 2**31 - 1, ["MINIMUM"]),
    ],
)
def test_clamp_on_int32(version, low, high, operators):
    graph, x = mended(clamp(version, low, high), "clamp"), [-(2**31), -3, 6, 2**31 - 1]
    assert kinds(graph) == operators
    assert ts.run(graph, {"x": x})["y"].tolist() == np.clip(x, low, high).tolist()


def test_clamp_on_int64():
    graph = mended(clamp("1.1", -1, 2**40, "INT64", "INT64[4]"), "clamp")
    assert ts.run(graph, {"x": [-5, 0, 2**35, 2**50]})["y"].tolist() == [-1, 0, 2**35, 2**40]


@pytest.mark.parametrize(
    ("low", "high", "result"), [(5, 4, "INT32[4]"), (0, 5, "INT8[4]"), (0, 5, "INT32[3]")]
)
def test_a_clamp_with_another_fault_is_refused(low, high, result):
    refused(clamp("1.0", low, high, result=result))


def branching(version, outer="x"):
    is_old = version.startswith("0")
    block, role = ("block", "branch") if is_old else ("region", "graph")
    add, sub = ("", "") if is_old else ("| Add", "| Sub")
    return graph_of(
        version,
        f"""c BOOL[]; x INT32[2]; const k INT32[2] 10 20
        y INT32[2] = COND_IF c | CondIf then_{role}=yes else_{role}=no; output y
        {block} yes; a INT32[2] = ADD {outer} k {add}; output a
        {block} no; s INT32[2] = SUB k x {sub}; output s""",
    )


@pytest.mark.parametrize("version", ["0.41", "0.50", "1.0", "1.1"])
def test_a_branch_receives_its_callers_tensors(version):
    graph = mended(branching(version), "captures", 4)
    assert ts.run(graph, {"c": True, "x": [1, 2]})["y"].tolist() == [11, 22]
    assert ts.run(graph, {"c": False, "x": [1, 2]})["y"].tolist() == [9, 18]


@pytest.mark.parametrize("version", ["0.50", "0.80", "1.0"])
def test_a_name_that_no_caller_has_is_refused(version):
    refused(branching(version, outer="nowhere"))


def test_nested_branches_receive_tensors_and_keep_their_constants():
    graph = graph_of(
        "1.0",
        """n INT32[1]; x INT32[1]; const s INT8[1] 0; const one INT32[1] 1; const z INT32[1] 0
        i INT32[1], y INT32[1] = WHILE_LOOP z one | WhileLoop cond_graph=c body_graph=b; output y
        region c; j INT32[1]; p INT32[1]; more BOOL[1] = GREATER n j | Greater; output more
        region b; j INT32[1]; p INT32[1]; k INT32[1] = ADD j one | Add
        t BOOL[1] = GREATER k one | Greater
        q INT32[1] = COND_IF t p | CondIf then_graph=u else_graph=v; output k q
        region u; a INT32[1]; m INT32[1] = MUL a x s | Mul; output m
        region v; a INT32[1]; m INT32[1] = ADD a x | Add; output m""",
    )
    graph = ts.legalize(graph, profile="TOSA-1.0+INT+controlflow")  # so the shift is a constant
    assert ts.run(graph, {"n": [3], "x": [3]})["y"].tolist() == [(1 + 3) * 3 * 3]


def test_captures_stay_in_a_version_that_has_them():
    assert ts.legalize(graph := branching("0.80")) == graph


def constant(type, size, data):
    graph = ts.normalize(graph_of("1.0", f"const y {type}[{size}] 0; output y"))
    graph.outputs[0].data = data
    return write(graph)


def raw(dtype, *values):
    return np.array(values, dtype).tobytes()


@pytest.mark.parametrize(
    ("type", "data", "expected"),
    [
        ("FP32", raw("f4", 1.5, 2, 3) + bytes(20), [1.5, 2, 3]),
        ("INT8", raw("i1", 1, 2, 3) + bytes(13), [1, 2, 3]),
        ("INT32", raw("i4", 7, 7, 7), [7]),
        ("INT32", raw("i4", 1, 2, 3, 4) + bytes(16), [1, 2, 3, 4]),  # too large for INT32 as int64
        ("INT32", raw("i8", -5), [-5]),  # both readings agree
    ],
)
def test_padding_is_cut_off(type, data, expected):
    graph = mended(constant(type, len(expected), data), "surplus")
    assert ts.run(graph, {})["y"].tolist() == expected


@pytest.mark.parametrize(
    ("type", "size", "data"),
    [
        ("FP32", 3, raw("f8", 1.5, 2, 3)),
        ("FP32", 1, raw("f8", 1)),
        ("FP32", 4, raw("f8", 1, 2, 0, 0)),  # zeros behind, yet no padding
        ("FP16", 8, raw("f4", 1, 2, 0, 0, 0, 0, 0, 0)),
        ("INT32", 4, raw("i8", 1, 2, 0, 0)),
        ("INT32", 2, raw("f8", 1, 0)),
        ("INT32", 2, raw("i4", 1, 2, 3)),  # the shape may be wrong
        ("INT32", 2, raw("i4", 1, 2, 1, 2, 1, 2)),
        ("INT32", 1, raw("i4", 7, 7, 8)),
    ],
)
def test_bytes_that_may_be_elements_are_refused(type, size, data):
    refused(constant(type, size, data))


@pytest.mark.parametrize(
    ("call", "operands", "result", "shapes"),
    [
        ("tosa.sub %a, %b", "?x2x3xi32 3xi32", "?x2x3xi32", [(4, 2, 3), (3,)]),
        ("tosa.sub %a, %b", "2x?x3xi32 ?x3xi32", "2x?x3xi32", [(2, 4, 3), (4, 3)]),
        ("tosa.clamp %a {min_val = 0 : i32, max_val = 9 : i32}", "?xi32", "?xi32", [(4,)]),
        (
            "tosa.max_pool2d %a {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, "
            "pad = array<i64: 0, 0, 0, 0>}",
            "?x3x3x1xi8",
            "?x1x1x1xi8",
            [(4, 3, 3, 1)],
        ),
    ],
)
def test_faults_are_mended_at_unknown_sizes(tmp_path, call, operands, result, shapes):
    types = [f"tensor<{type}>" for type in operands.split()]
    arguments = ", ".join(f"%{name}: {type}" for name, type in zip("ab", types, strict=False))
    (
        old := tmp_path / "old.mlir"
    ).write_text(f"""func.func @main({arguments}) -> tensor<{result}> {{
      %0 = {call} : ({", ".join(types)}) -> tensor<{result}>
      %s = tosa.const_shape {{values = dense<1> : tensor<1xindex>}} : () -> !tosa.shape<1>
      return %0 : tensor<{result}>
    }}""")
    request = read_request(None, None, None, None, ts.Limits())
    graph = fitted(ts.load(old), request._replace(open_shapes=True)).graph
    inputs = [numbers(*shape) for shape in shapes]
    names = [value.name for value in ts.normalize(graph).inputs]
    (got,) = ts.run(graph, dict(zip(names, inputs, strict=True))).values()
    expected = {
        "tosa.sub": lambda a, b: a - b,
        "tosa.clamp": lambda a: a.clip(0, 9),
        "tosa.max_pool2d": lambda a: a[:, :2, :2].max((1, 2), keepdims=True),
    }[call.split()[0]](*inputs)
    assert got.tolist() == expected.tolist()
