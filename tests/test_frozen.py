"""Files that a release wrote open, whole, in every later one. Never regenerate tests/frozen/."""

import json
from pathlib import Path

import numpy as np
import pytest

import tosa_schema as ts

FROZEN = Path(__file__).parent / "frozen"
RESULTS = json.loads((FROZEN / "results.json").read_text())


@pytest.mark.parametrize("name", [*ts.VERSIONS, "1.1-features"])
def test_a_frozen_binary_holds_what_it_held(name):
    graph, text = ts.load(FROZEN / f"{name}.tosa"), (FROZEN / f"{name}.json").read_bytes()
    assert ts.version_of(graph) == name.removesuffix("-features")
    assert ts.loads(text) == graph
    assert ts.dumps(graph, "json") == text


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_a_frozen_binary_computes_what_arms_model_computed(version):
    graph = ts.migrate(ts.load(FROZEN / f"{version}.tosa"), "1.0")
    outputs = ts.run(graph, {name: np.array(value) for name, value in RESULTS["inputs"].items()})
    assert {name: array.tolist() for name, array in outputs.items()} == RESULTS["outputs"]
