"""What holds for `extract` and `show`."""

import contextlib
from xml.etree import ElementTree

import pytest
from hypothesis import assume, given, strategies as st

import tosa_schema as ts
from tosa_schema.ir.lookup import block_title
from tosa_schema.render.listing import listing
from tosa_schema.render.neighbours import narrowed
from tosa_schema.render.outline import outline_of
from tosa_schema.render.svg import svg
from tosa_schema.spec.versions import between
from tosa_schema.strategies import documents, graphs, inputs, invalid_graphs

every_version = pytest.mark.parametrize("version", ts.VERSIONS)
# Without regions; with branches that take their caller's tensors; and the newest.
some_versions = pytest.mark.parametrize("version", ["0.41", "0.90", ts.VERSIONS[-1]])


def valid_graphs(version):
    """Variables are drawn only when named, and branches seldom unless they are."""
    ops = ["ADD", "COND_IF", "WHILE_LOOP"]
    ops += ["VARIABLE_READ", "VARIABLE_WRITE"] if between(version, "1.0") else []
    return graphs(version=version, max_ops=8) | graphs(version=version, ops=ops)


def through_file(graph):
    return ts.loads(ts.dumps(graph))


def every_tensor(graph, arrays):
    """The values that the tensors of the main block take, variables and shapes aside."""
    entry = ts.normalize(graph).entry
    seen = {v.name: v.array() for v in entry.values.values() if v.constant} | arrays

    def note(block, name, array):
        if block == entry.name:
            seen[name] = array

    ts.run(graph, arrays, on_tensor=note)
    plain = (v.name for v in entry.values.values() if v.type != "SHAPE" and v.variable is None)
    return {name: seen[name] for name in plain if name in seen}


def assert_computes(part, tensors):
    assert ts.validate(part).errors == ()
    given_ = {value.name: tensors[value.name] for value in ts.normalize(part).inputs}
    for name, array in ts.run(part, given_).items():
        if name in tensors:
            assert (array.shape, array.tobytes()) == (tensors[name].shape, tensors[name].tobytes())


@every_version
@given(data=st.data())
def test_any_cut_is_a_valid_graph_that_gives_the_same_values(version, data):
    graph = data.draw(valid_graphs(version))
    before, whole = ts.dumps(graph), ts.normalize(graph)
    tensors = every_tensor(graph, data.draw(inputs(graph)))
    assume(tensors)
    names = st.lists(st.sampled_from(sorted(tensors)), max_size=3, unique=True)
    starts, ends = data.draw(names), data.draw(names)
    part = through_file(ts.extract(graph, inputs=starts, outputs=ends))
    assert (part.VERSION, ts.dumps(graph)) == (version, before)
    assert_computes(part, tensors)

    cut = ts.normalize(part)
    assert [v.name for v in cut.outputs] == (ends or [v.name for v in whole.outputs])
    assert [v.name for v in cut.inputs[: len(starts)]] == starts
    assert {v.name for v in cut.inputs[len(starts) :]} <= {v.name for v in whole.inputs}
    used = {*cut.outputs, *(value for node in cut.entry.nodes for value in node.reads())}
    for node in cut.entry.nodes if ends else ():
        assert node.branches or any(v in used or v.variable for v in node.outputs)


@some_versions
@given(data=st.data())
def test_any_operator_alone_is_valid_and_gives_the_same_values(version, data):
    graph = data.draw(valid_graphs(version))
    whole, tensors = ts.normalize(graph), every_tensor(graph, data.draw(inputs(graph)))
    has_state = any(v.variable for block in whole.blocks for v in block.values.values())
    for block in whole.blocks:
        for node in block.nodes:
            part = through_file(ts.extract(graph, operator=node.index, block=block_title(block)))
            assert (part.VERSION, ts.validate(part).errors) == (version, ())
            if block is whole.entry and not has_state:
                assert_computes(part, tensors)


@every_version
@given(data=st.data())
def test_a_faulty_operator_alone_keeps_its_fault(version, data):
    graph, planted = data.draw(invalid_graphs(version=version))
    for fault in ts.validate(graph).errors:
        at = fault.location
        if planted == "RecursiveBranch" and fault.code != planted:
            continue  # where the main block calls itself, to cut it is to change the branch too
        if at.operator is not None:
            block = at.block if at.region in (None, at.block) else f"{at.region}/{at.block}"
            part = through_file(ts.extract(graph, operator=at.operator_index, block=block))
            assert fault.code in {error.code for error in ts.validate(part).errors}


def any_graph(version):
    faulty = invalid_graphs(version=version).map(lambda pair: pair[0])
    return documents(version=version) | valid_graphs(version) | faulty


@some_versions
@given(data=st.data())
def test_any_document_is_shown_with_all_its_faults(version, data):
    outline = outline_of(data.draw(any_graph(version)), ts.Limits())
    lines = list(listing(outline))
    assert all(line.isprintable() for line in lines)
    assert sum(line.lstrip().startswith("^ ") for line in lines) == len(outline.report.diagnostics)
    ElementTree.fromstring(svg([outline]))
    if names := [name for block in outline.graph.blocks for name in block.values]:
        ElementTree.fromstring(svg(narrowed([outline], data.draw(st.sampled_from(names)), None, 1)))
        assert len(list(listing(outline))) > 1


@some_versions
@given(data=st.data())
def test_cutting_any_document_gives_a_file_or_a_tosa_error(version, data):
    graph = data.draw(any_graph(version))
    for block in ts.normalize(graph).blocks:
        names = st.lists(st.sampled_from([*block.values, "none"]), max_size=2)
        cuts = [{"operator": node.index} for node in block.nodes]
        for cut in [*cuts, {"inputs": data.draw(names), "outputs": data.draw(names)}]:
            with contextlib.suppress(ts.UsageError):
                content = ts.dumps(ts.extract(graph, block=block_title(block), **cut))
                assert version == ts.loads(content, version=version).VERSION
