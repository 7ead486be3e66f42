"""Diagnostics and differences lead to the line of the user's model."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given, strategies as st

import tosa_schema as ts
from tests.sketch import sketch
from tosa_schema.cli import command_line
from tosa_schema.ir.provenance import public_location, source_line
from tosa_schema.ir.write import write

PACKAGES = "/env/lib/python3.11/site-packages"
LAYER = f"{PACKAGES}/torch/nn/modules/conv.py"
PASS = f"{PACKAGES}/executorch/backends/arm/_passes/rewrite.py"


def executorch(*files):
    """The frames are outermost first, at the lines 1, 2 and so on."""
    frames = [f'  File "{file}", line {n}, in forward' for n, file in enumerate(files, 1)]
    trace = [line for frame in frames for line in (frame, '    open("other.py")', "")]
    return json.dumps({"event_id": 1, "torch_info": {"stack_trace": trace}})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (executorch("net.py", "block.py", LAYER, PASS), ("block.py", 2)),
        (executorch("net.py", f"{PACKAGES}/zoo/net.py", LAYER), (f"{PACKAGES}/zoo/net.py", 2)),
        (executorch("/src/torch/net.py", "/src/executorch/exir/a.py"), ("/src/torch/net.py", 1)),
        (executorch("net.py", "<eval_with_key>.7", "/usr/lib/python3.11/copy.py"), ("net.py", 1)),
        (executorch(r"C:\net.py", r"C:\Lib\site-packages\torch\functional.py"), (r"C:\net.py", 1)),
        (executorch(LAYER, PASS), (LAYER, 1)),
        (executorch(PASS), None),
        (executorch(PASS, f"{PACKAGES}/torch/fx/passes/infra/pass_base.py"), None),
        (executorch(f"{PACKAGES}/torch/nn/modules/module.py"), None),
        (executorch(f"{PACKAGES}/executorch/backends/arm/layers/norm.py"), None),
        (f'loc("{PACKAGES}/torch_mlir/extras/fx_importer.py":5:0)', None),
        (f'loc(callsite("{LAYER}":5:0 at callsite("a.py":6:0 at "b.py":7:0)))', ("a.py", 6)),
        (f'loc(callsite("{LAYER}":5:0 at "{PACKAGES}/torch/nn/container.py":6:0))', (LAYER, 5)),
        ('loc(fused["Conv2D:", "model/conv"("net.py":3:1)])', ("net.py", 3)),
        (r'loc("C:\\caf\C3\A9 \22x\22.py":4:2)', ('C:\\café "x".py', 4)),
        ('Traceback:\n  File "a.py", line 1, in f\n  File "b.py", line 2, in g', ("b.py", 2)),
        ("net.py:7", ("net.py", 7)),
        ("loc(unknown)", None),
        ('loc("model/conv:0")', None),
        ("model/conv:0", None),
        ('{"torch_info": {"stack_trace": [1]}}', None),
        ('{"torch_info": []}', None),
        (executorch("net.py")[:-9], None),
        pytest.param('{"a":' * 100_000, None, id="deep"),
        pytest.param('loc("a.py":' + "9" * 5000, None, id="huge line"),
        pytest.param("loc(" + r"\"" * 200_000, None, id="endless string"),
        (None, None),
    ],
)
def test_the_line_in_a_location(text, expected):
    assert source_line(text) == expected


_PIECES = [
    "loc(",
    '"',
    "\\",
    ":",
    "7",
    "{",
    "}",
    'File "',
    '", line ',
    "\n",
    "a.py",
    "\ud800",
    "C3",
]


@given(st.lists(st.sampled_from(_PIECES)).map("".join))
def test_any_text_gives_a_line_or_none(text):
    found = source_line(text)
    assert found is None or (found.file and found.line >= 0)


def traced(result="FP32[2]", constant="FP32", op="ADD"):
    text = f"""
        input x FP32[2]
        const k FP32[2] 1
        y {result} = {op} x k | {op.title()}
        output y"""
    graph = ts.normalize(sketch("1.0", text))
    graph.entry.nodes[-1].location = executorch("my\x1bnet.py", LAYER)
    graph.entry.values["k"].type = constant
    return write(graph)


def test_a_fault_names_its_source(tmp_path):
    graph = traced(result="FP32[3]")
    assert r"tensor 'y', from my\x1bnet.py:1: " in str(ts.validate(graph).errors[0])
    ts.save(graph, path := tmp_path / "net.tosa")
    (record,) = json.loads(
        CliRunner().invoke(command_line, ["validate", "--json", str(path)]).stdout
    )
    location = record["diagnostics"][0]["location"]
    assert (location["source_file"], location["source_line"]) == ("my\x1bnet.py", 1)


def test_a_fault_in_a_constant_names_the_source_of_its_user():
    faults = {fault.code: fault.location for fault in ts.validate(traced(constant="INT48")).errors}
    location = faults["ConstantDataTooShort"]
    assert (location.operator, location.source_line) == ("CONST", 1)


def test_a_difference_names_its_source():
    (difference,) = ts.diff(traced(), traced(op="SUB"))
    assert (difference.first.source_line, difference.second.source_line) == (1, 1)
    assert "net.py:1" in str(difference)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (executorch("/secret/main.py", "/secret/net.py", LAYER, PASS), 'loc("net.py":2:0)'),
        (executorch(r"C:\secret\net.py"), 'loc("net.py":1:0)'),
        (executorch(PASS), None),
        ('loc(callsite("/secret/net.py":14:3 at "/secret/main.py":3:0))', 'loc("net.py":14:0)'),
        ('loc(fused["secret/conv", "secret"("secret/net.py":3:1)])', 'loc("net.py":3:0)'),
        (r'loc("C:\\secret\\caf\C3\A9 \22x\22.py":4:2)', r'loc("caf\C3\A9 \22x\22.py":4:0)'),
        (r'loc("C:\secret\ben\net.py":4:2)', 'loc("net.py":4:0)'),
        ('File "/secret/net.py", line 2, in f\n    y = secret(x)', 'loc("net.py":2:0)'),
        (r"\\secret\share (x86)\net.py:7:1", 'loc("net.py":7:0)'),
        ("y = secret(x)  # net.py:7", None),
        ("made in /secret", None),
        ('{"path": "/secret/net.py"}', None),
    ],
)
@pytest.mark.parametrize("part", [{}, {"operator": 1}, {"outputs": "y"}])
def test_a_part_keeps_only_the_name_and_line_of_its_source(text, kept, part):
    graph = ts.normalize(traced())
    graph.entry.nodes[-1].location = text
    extracted = ts.extract(write(graph), **part)
    assert ts.normalize(extracted).entry.nodes[-1].location == kept
    assert b"secret" not in ts.dumps(extracted)
    assert public_location(kept) == kept
