import numpy as np
import pytest

import tosa_schema as ts
from tests.drawn import computing_nodes, sample, smallest
from tests.sketch import blocks_of, sketch
from tosa_schema.codec.layout import fields_of, tables_under
from tosa_schema.models import graph_class
from tosa_schema.ops.registry import operators
from tosa_schema.strategies import documents, graphs, inputs, invalid_graphs
from tosa_schema.strategies.ordinary import RECIPES
from tosa_schema.strategies.valid import kind_of


def wire_operators(version):
    """From the file format, so that an operator that was never declared is missed too."""
    tables = tables_under(graph_class(version), fields_of)
    (field,) = (field for table in tables for field in fields_of(table) if field.name == "op")
    return [op for op in field.values if op not in ("UNKNOWN", "RESERVED")]


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_every_operator_of_every_version_is_in_reach(version):
    for op in wire_operators(version):
        for graph in sample(graphs(version=version, ops=[op], max_ops=2), 3):
            assert ts.version_of(graph) == version
            assert op in [operator.op for operator in blocks_of(graph)[0].operators]
            assert {found.code for found in ts.validate(graph).diagnostics} <= {"WithdrawnOperator"}


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_an_operator_that_is_not_ordinary_has_a_recipe(version):
    def is_ordinary(declared):
        signature = declared.signature(version)
        has_vectors = declared.lengths or set(signature.parameters) - signature.scalars
        return declared.infer and not (declared.requires or has_vectors or signature.more_inputs)

    assert {op.name for op in operators(version) if not is_ordinary(op)} <= RECIPES.keys()


@pytest.mark.parametrize(
    ("op", "varied"), [("ARGMAX", "axis nan_mode"), ("MATMUL", "a_zp b_zp"), ("SELECT", "")]
)
def test_an_ordinary_operator_needs_no_recipe(op, varied, monkeypatch, request):
    monkeypatch.delitem(RECIPES, op)
    kind_of.cache_clear()
    request.addfinalizer(kind_of.cache_clear)
    drawn = sample(graphs(ops=[op], dtypes=["INT8"], max_ops=1), 30)
    nodes = [node for graph in drawn for node in computing_nodes(graph)]
    assert len({node.inputs[-1].shape + node.outputs[0].shape for node in nodes}) > 3
    for name in varied.split():
        assert len({node.parameters[name] for node in nodes}) > 1


def test_graphs_have_several_connected_operators_of_the_chosen_kinds():
    chosen = ["CONV2D", "RESCALE", "CLAMP"]
    drawn = [computing_nodes(graph) for graph in sample(graphs(ops=chosen, max_ops=4), 60)]
    assert {node.op for nodes in drawn for node in nodes} == set(chosen)
    assert {len(nodes) for nodes in drawn} == {1, 2, 3, 4}
    later = [node for nodes in drawn for node in nodes[1:]]
    assert sum(node.inputs[0].producer is not None for node in later) > 0.7 * len(later)


def test_dtypes_restrict_every_tensor_where_they_can():
    def types(strategy):
        nodes = [node for graph in sample(strategy, 40) for node in computing_nodes(graph)]
        data = [node.inputs[: len(node.signature.operands)] + node.outputs for node in nodes]
        return {value.type for values in data for value in values}

    assert types(graphs(dtypes=["INT8", "FP16"])) == {"INT8", "FP16"}
    assert types(graphs(version="0.41", dtypes="FLOAT")) == {"FP32"}
    assert types(graphs(ops="MATMUL", dtypes=["INT8"])) == {"INT8", "INT32"}


@pytest.mark.parametrize(
    ("version", "op"), [("1.0", "CONV2D"), ("1.0", "TRANSPOSE"), ("0.50", "RESCALE")]
)
def test_a_failure_shrinks_to_one_small_operator(version, op):
    graph = smallest(graphs(version=version), lambda g: op in [n.op for n in computing_nodes(g)])
    (node,) = computing_nodes(graph)
    assert max(value.size for value in node.inputs + node.outputs) <= 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: graphs(version="0.30"), "not a supported version"),
        (lambda: graphs(version="0.80", ops=["SIN"]), "ops has SIN"),
        (lambda: graphs(ops=[]), "ops is empty"),
        (lambda: graphs(dtypes=["UINT8"]), "dtypes has UINT8"),
        (lambda: graphs(ops=["EXP"], dtypes=["INT8"]), "EXP takes none of INT8"),
        (lambda: graphs(max_ops=0), "max_ops is 0"),
        (lambda: documents(version=""), "not a supported version"),
        (lambda: invalid_graphs(code="Nonsense"), "cannot be planted"),
        (lambda: invalid_graphs(version="0.80", code="ClampBoundNaN"), "cannot be planted in 0.80"),
        (lambda: inputs("model.tosa"), "expected a graph"),
    ],
)
def test_arguments_are_checked_before_drawing(make, message):
    with pytest.raises(ts.UsageError, match=message):
        make()


def test_inputs_vary_within_what_is_defined():
    graph = sketch("0.80", "input a INT32[8]\ninput b INT32[8]\ny INT32[8] = INTDIV a b\noutput y")
    divisors = np.array([given["b"] for given in sample(inputs(graph), 40)])
    assert divisors.all()
    assert divisors.min() < -1000 < 1000 < divisors.max()


def test_inputs_of_an_old_pow_stay_within_what_1_0_defines():
    graph = sketch("0.50", "input a FP32[1]\ninput b FP32[1]\ny FP32[1] = POW a b\noutput y")
    assert all(given["a"] > 0 for given in sample(inputs(graph), 40))


def test_inputs_keep_nan_from_a_cast_to_integers():
    text = """input x FP32[4]
        n FP32[4] = CEIL x
        r FP32[4] = RSQRT n
        y INT8[4] = CAST r
        output y"""
    assert all((given["x"] > -1).all() for given in sample(inputs(sketch("0.80", text)), 30))


def test_a_graph_that_is_never_defined_has_no_inputs():
    text = "input a INT32[1]\nz INT32[1] = SUB a a\ny INT32[1] = INTDIV a z\noutput y"
    with pytest.raises(ts.UnpredictableError, match="no inputs were found"):
        sample(inputs(sketch("0.80", text)), 1)


def test_graphs_of_1_1_use_what_it_adds_and_warn_of_nothing():
    drawn = [graph for seed in range(10) for graph in sample(graphs(version="1.1"), 15, seed)]
    assert all(ts.validate(graph, level="8K").diagnostics == () for graph in drawn)
    operands = [v for graph in drawn for node in computing_nodes(graph) for v in node.inputs]
    assert any(value.type == "INT64" for value in operands)
    assert any(value.block_shape and not value.constant and value.producer for value in operands)
    assert any(value.type == "SHAPE" and not value.constant for value in operands)


def test_the_batches_of_a_product_vary_in_rank_and_size():
    drawn = sample(graphs(version="1.1", ops=["MATMUL"], max_ops=1), 60)
    batches = [[v.shape[:-2] for v in computing_nodes(g)[0].inputs[:2]] for g in drawn]
    assert {np.sign(len(a) - len(b)) for a, b in batches} == {-1, 0, 1}
    assert any(len(a) == len(b) and a != b for a, b in batches)


def test_inputs_of_blocks_have_finite_scales_and_vary():
    text = """input x BS32_FP8UE8M0_FP4E2M1[64]
        input v MXINT8[32]
        input s FP8UE8M0[1]
        y FP32[64] = CAST x | Cast
        z FP32[32] = CAST_FROM_BLOCK_SCALED v s | CastFromBlockScaled block_size=BLOCK_SIZE_32
        output y z"""
    graph = sketch("1.1", text)
    results = [ts.run(graph, given) for given in sample(inputs(graph), 20)]
    for name in "yz":
        numbers = np.array([result[name] for result in results])
        assert np.isfinite(numbers).all()
        assert len(np.unique(numbers)) > 20
