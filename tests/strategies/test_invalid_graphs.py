import pytest

import tosa_schema as ts
from tests.drawn import computing_nodes, sample, smallest
from tosa_schema.strategies import invalid_graphs
from tosa_schema.strategies.faults import PLANTINGS
from tosa_schema.strategies.invalid import codes_of
from tosa_schema.validator.explain import explain, summaries

# These depend on a target, a limit or new sizes, or need a branch that captures a tensor.
NOT_PLANTED = {
    "CapturedTensorMismatch", "ExtensionRequired", "LevelExceeded", "NestingTooDeep",
    "ProfileRequired", "SizeBuiltIn", "VersionMismatch",
}  # fmt: skip


def test_every_error_code_can_be_planted():
    errors = {code for code in summaries() if "warning" not in explain(code).splitlines()[0]}
    assert errors - set(PLANTINGS) == NOT_PLANTED


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_each_code_is_planted_in_each_version_that_has_it(version):
    for code in codes_of(version):
        for graph, planted in sample(invalid_graphs(version=version, code=code), 2):
            assert planted == code
            assert code in [error.code for error in ts.validate(graph).errors]


def test_a_planted_fault_shrinks_to_its_operator():
    graph, _ = smallest(invalid_graphs(code="AxisSmallerZero"), lambda pair: True)
    assert [node.parameters["axis"] for node in computing_nodes(graph)] == [-1]
