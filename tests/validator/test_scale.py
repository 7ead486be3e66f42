"""The shortcuts for long graphs and large constants change no verdict."""

import random
import tracemalloc

import numpy as np
import pytest

import tosa_schema as ts
from tests.mutation import mutate
from tests.samples import tour
from tests.sketch import sketch
from tests.validator.examples import Example
from tosa_schema.codec.arrays import pack
from tosa_schema.ops.arithmetic import PIECE
from tosa_schema.validator import validation

COUNT = 1 << 21


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_checking_like_nodes_once_gives_the_same_report(version, monkeypatch):
    rng, original = random.Random(version), tour(version)
    graphs = [mutate(original, rng)[0] for _ in range(15)]
    reports = [ts.validate(graph, level="8K", profile="INT") for graph in graphs]
    monkeypatch.setattr(validation, "_cache_key", lambda node, known: None)
    assert [ts.validate(graph, level="8K", profile="INT") for graph in graphs] == reports


@pytest.mark.parametrize(
    ("version", "line", "sound", "faulty", "code"),
    [
        ("0.80", "const c# INT32[2] @; y# INT32[2] = INTDIV x c#", "1", "0", "DivisionByZero"),
        ("0.80", "const c# INT4[2] @", "7", "-8", "ConstantDataOutOfRange"),
        ("0.80", "const c# INT8[2] @", "7", "", "ConstantDataTooShort"),
        ("0.80", "y# INT32[@] = ABS x", "2", "3", "OutputShapeMismatch"),
        ("0.80", "y# INT32[2] = REVERSE x | Axis axis=@", "0", "1", "AxisLargerRank"),
        ("1.0", "y# INT32[2] = ABS x | @", "Abs", "Add", "WrongAttributeTable"),
    ],
)
def test_each_faulty_twin_of_a_sound_node_is_reported(version, line, sound, faulty, code):
    lines = [line.replace("#", str(n)).replace("@", x) for n, x in enumerate([sound, faulty] * 2)]
    graph = Example(version, ";".join(["input x INT32[2]", *lines])).twin()
    assert [found.code for found in ts.validate(graph).diagnostics] == [code, code]


@pytest.mark.parametrize(
    ("version", "type", "user", "last", "message"),
    [
        ("1.0", "INT4", "", -8, "holds -8"),
        ("0.80", "BF16", "", None, f"element {COUNT - 1} is no BF16 value"),
        ("1.0", "FP16", "POW c c | Pow", -1, "a base is -1.0"),
        ("1.0", "INT32", "INTDIV c c | IntDiv", 0, "a divisor is 0"),
    ],
)
def test_a_large_constant_is_scanned_to_its_end_without_a_copy(version, type, user, last, message):
    text = f"const c {type}[{COUNT}]" + (f"\ny {type}[{COUNT}] = {user}" if user else "")
    graph = ts.normalize(sketch(version, text))
    values = np.ones(COUNT, np.int8)
    values[-1] = last or 0
    data = pack(values, type, version)
    graph.entry.values["c"].data = memoryview(data if last is not None else data[:-4] + b"1234")
    tracemalloc.start()
    report = validation.examine(graph, ts.Limits())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert message in report.diagnostics[0].message
    assert peak < COUNT // 2


@pytest.mark.parametrize(("batches", "updates"), [(PIECE + 1, 2), (3, PIECE + 1)])
@pytest.mark.parametrize("share", [None, 0, 0.5, 1])
def test_a_repeated_index_is_found_in_any_batch_of_a_large_scatter(batches, updates, share):
    shape = f"[{batches},{updates},1]"
    text = f"input x INT8{shape}; const i INT32[{batches},{updates}]; y INT8{shape} = SCATTER x i x"
    graph = ts.normalize(Example("0.80", text).twin())
    indices = np.tile(np.arange(updates, dtype=np.int32), (batches, 1))
    if share is not None:
        indices[int(share * (batches - 1)), -1] = 0
    graph.entry.values["i"].data = pack(indices, "INT32", "0.80")
    codes = [found.code for found in validation.examine(graph, ts.Limits()).diagnostics]
    assert codes == ([] if share is None else ["RepeatedIndex"])


def test_the_padding_after_an_odd_number_of_nibbles_is_no_element():
    graph = ts.normalize(sketch("0.80", "const c INT4[3] 1"))
    graph.entry.values["c"].data = b"\x11\x81"
    assert validation.examine(graph, ts.Limits()).ok
