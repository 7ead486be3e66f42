"""Uses, insertion, removal and replacement, and parameters as a view."""

import sys

import numpy as np
import pytest

import tosa_schema as ts
from tests.ir.test_edit import SHARED, every_version, lists, opened
from tests.samples import draft_tour, tour
from tests.sketch import kinds, sketch
from tosa_schema.ir import Node
from tosa_schema.ir.write import write
from tosa_schema.limits import DEFAULT_LIMITS
from tosa_schema.validator.validation import examine

CHAIN = "input x INT32[1]\na INT32[1] = ABS x\nb INT32[1] = ADD a a\noutput b"
POOL = """input x INT8[1,1,1,1]
    y INT8[1,1,1,1] = NEGATE x | Negate input1_zp=0 output_zp=0
    output y"""


def operator_on(value, op="BITWISE_NOT"):
    result = value.block.add_value("new", value.type, value.shape)
    return Node(op, value.version, [value], [result], {})


def test_an_inserted_operator_takes_over_the_uses():
    form, main = opened(sketch("0.80", CHAIN))
    (first, add), a = main.nodes, main.values["a"]
    assert (a.uses, a.users, a.block) == (((add, 0), (add, 1)), (add,), main)
    node = operator_on(a)
    assert a.users == (add,)
    main.insert_after(first, node)
    a.replace_all_uses_with(node.outputs[0], but=[node])
    assert (a.uses, node.outputs[0].producer) == (((node, 0),), node)
    assert (main.nodes[1:], len(main.nodes)) == ((node, add), 3)
    assert lists(write(form), x=[-2]) == [[-6]]


def test_a_removed_operator_neither_reads_nor_writes():
    form, main = opened(sketch("0.80", CHAIN))
    x, a, b = main.values.values()
    b.replace_all_uses_with(a)
    main.remove(b.producer)
    assert (a.uses, b.producer, main.outputs, kinds(write(form))) == ((), None, (a,), ["ABS"])
    with pytest.raises(ts.UsageError, match="is in the block"):
        main.append(x.users[0])


def test_the_next_writer_becomes_the_producer():
    _, main = opened(sketch("0.80", CHAIN + "\nb = SUB a undeclared"))
    _, first, second = main.nodes
    assert main.values["b"].writers == (first, second)
    assert main.values["undeclared"].uses == ((second, 1),)
    main.remove(first)
    assert main.values["b"].producer is second


def test_a_value_of_another_block_is_refused():
    form, main = opened(sketch("0.80", SHARED.format("block")))
    with pytest.raises(ts.UsageError, match="'q' is no tensor of the block 'main'"):
        main.nodes[0].replace_input(0, form.blocks[1].values["q"])
    assert main.values["c"].uses == tuple((node, 0) for node in main.nodes)


@pytest.mark.parametrize("kind", ["block", "region"])
def test_a_replacement_reaches_nested_and_shared_branches(kind):
    form, main = opened(sketch("0.80", SHARED.format(kind)))
    x, callers = main.values["x"], tuple(main.nodes)
    assert (x.uses, x.users) == ((), callers)
    ten = main.add_constant("ten", "INT32", np.array([10]))
    x.replace_all_uses_with(ten)
    assert (x.users, ten.users) == ((), callers)
    assert lists(write(form), c=True, x=[-2]) == [[20], [20]]


def test_a_replacement_that_a_branch_would_misread_changes_nothing():
    graph = sketch("0.80", "const r INT32[1] 5" + SHARED.format("block"))
    form, main = opened(graph)
    x = main.values["x"]
    with pytest.raises(ts.UsageError, match="'inner' reads 'x', and has a 'r' of its own"):
        x.replace_all_uses_with(main.values["r"])
    with pytest.raises(ts.UsageError, match="other callers"):
        x.replace_all_uses_with(main.values["c"], but=x.users[:1])
    assert write(form) == write(ts.normalize(graph))


@every_version
def test_an_assigned_parameter_is_written(version):
    form, main = opened(ts.migrate(sketch("0.50", POOL), version))
    main.nodes[-1].parameters["input_zp"] = 7
    assert main.nodes[-1].parameters == {"input_zp": 7, "output_zp": 0}
    assert lists(write(form), x=[[[[2]]]]) == [[[[[5]]]]]


@pytest.mark.parametrize(
    ("name", "value"), [("input_zp", 128), ("input_zp", 0.5), ("input_zp", [1, 2]), ("zp", 1)]
)
def test_a_parameter_that_would_be_lost_is_refused(name, value):
    _, main = opened(ts.migrate(sketch("0.50", POOL), "1.0"))
    with pytest.raises(ts.UsageError, match="cannot hold"):
        main.nodes[-1].parameters[name] = value


def lines_run_by_edits(count):
    lines = 0

    def trace(*_):
        nonlocal lines
        lines += 1
        return trace

    _, main = opened(sketch("0.80", CHAIN))
    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        for _ in range(count):
            constant = main.add_constant("c", "INT32", np.array([1]))
            kept, removed = operator_on(main.inputs[0]), operator_on(constant)
            main.insert_before(main.nodes[-1], kept, removed)
            constant.replace_all_uses_with(main.inputs[0])
            main.remove(removed)
    finally:
        sys.settrace(earlier)
    assert len(main.nodes) == 2 + 2 * count
    return lines


def test_the_work_of_an_edit_does_not_grow_with_the_graph():
    lines_run_by_edits(1)  # fills the caches
    assert lines_run_by_edits(400) < 4.1 * lines_run_by_edits(100)


def state_of(form):
    nodes = [node for block in form.blocks for node in block.nodes]
    values = [value for block in form.blocks for value in block.values.values()]
    return (
        [(node, node.inputs, node.outputs, dict(node.parameters)) for node in nodes],
        [(value, value.type, value.shape, value.constant, value.data) for value in values],
    )


@pytest.mark.parametrize("make", [draft_tour, lambda: tour("0.90"), lambda: tour("1.0")])
def test_validation_leaves_its_graph_as_it_was(make):
    form = ts.normalize(make())
    before = state_of(form)
    assert examine(form, DEFAULT_LIMITS).ok
    assert state_of(form) == before
