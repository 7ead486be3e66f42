"""What a new version must not forget, and what `info` says can be reached."""

import itertools
import random

import pytest

import tosa_schema as ts
from tests.migrations.cases import LOST_FAULTS, POINTWISE, REFUSALS, REWRITES, convolution
from tests.mutation import mutate
from tests.samples import tour
from tests.sketch import blocks_of, sketch
from tosa_schema.codec.layout import fields_of, tables_under
from tosa_schema.migrations.conversion import freeze, thaw
from tosa_schema.migrations.reach import errors_by_target
from tosa_schema.migrations.rewrites.attribute_tables import own_table
from tosa_schema.migrations.route import steps_between
from tosa_schema.migrations.steps.v0_70_to_0_80 import AddShapesAndVariables
from tosa_schema.models import graph_class
from tosa_schema.spec.versions import traits

STEPS = steps_between(ts.VERSIONS[0], ts.VERSIONS[-1])
_OWN_TABLES = [version for version in ts.VERSIONS if traits(version).own_tables]


def tables_of(version):
    return {table.__name__: table for table in tables_under(graph_class(version), fields_of)}


def values_of(version, table, name):
    return next(f.values for f in fields_of(tables_of(version)[table]) if f.name == name)


def test_the_steps_join_all_versions():
    assert [(step.older, step.newer) for step in STEPS] == list(itertools.pairwise(ts.VERSIONS))


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_the_draft_holds_every_field(version):
    """If this fails, teach `conversion.py` the new field, or a migration would lose it."""
    form, tables = traits(version), tables_of(version)
    held = {
        "TosaGraph": {"version", "regions" if form.regions else "blocks"},
        "TosaRegion": {"name", "blocks"},
        "TosaBasicBlock": {"name", "operators", "tensors", "inputs", "outputs"}
        | ({"shapes"} if form.shape_list else set()),
        "TosaOperator": {"op", "attribute_type", "attribute", "inputs", "outputs"}
        | ({"location"} if form.locations else set()),
        "TosaShape": {"name", "rank", "data"},
    }
    for name in held.keys() & tables.keys():
        assert set(tables[name].model_fields) == held[name]
    graph = tour(version)
    assert freeze(thaw(graph, ts.Limits()), version, graph.version.stamp) == graph


@pytest.mark.parametrize("version", _OWN_TABLES)
def test_every_operator_has_a_table_by_its_name(version):
    names = {f"{own_table(kind)}Attribute" for kind in values_of(version, "TosaOperator", "op")[1:]}
    assert names <= tables_of(version).keys()


@pytest.mark.parametrize("version", _OWN_TABLES)
def test_each_operator_that_a_rewrite_adds_has_its_table(version):
    for case in REWRITES.values():
        try:
            migrated = ts.migrate(sketch(case.source, case.text), version)
        except ts.MigrationError:
            continue
        for op in (op for block in blocks_of(migrated) for op in block.operators):
            assert op.attribute_type == f"{own_table(op.op)}Attribute"


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.newer)
def test_a_change_deals_with_each_operator_and_type_that_one_side_lacks(step):
    """Otherwise the target's models refuse it, without naming the operator or a version."""
    for source, target in itertools.permutations((step.older, step.newer)):
        kinds, types = (
            set(values_of(source, *place)) - set(values_of(target, *place))
            for place in (("TosaOperator", "op"), ("TosaTensor", "type"))
        )
        for text in [f"y = {kind} x" for kind in kinds] + [f"input x {t}[1]" for t in types]:
            try:
                ts.migrate(sketch(source, text), target)
            except ts.MigrationError as error:
                assert "cannot hold the value" not in str(error)


def assert_reach_agrees(graph, limits=None):
    limits = limits or ts.Limits()
    for version, predicted in errors_by_target(
        graph, limits, is_valid=ts.validate(graph).ok
    ).items():
        try:
            ts.migrate(graph, version, verify=False, limits=limits)
        except ts.MigrationError as error:
            assert predicted.obstacles[0] == error.obstacles[0]
        except ts.LimitError as error:
            assert str(predicted) == str(error)
        else:
            assert predicted is None


@pytest.mark.parametrize("seed", range(3))
def test_what_can_be_reached_is_what_migrates(seed):
    rng = random.Random(seed)
    for case in [*REWRITES.values(), *REFUSALS, *LOST_FAULTS]:
        graph = sketch(case.source, case.text)
        assert_reach_agrees(mutate(graph, rng)[0] if seed else graph)


def test_reach_knows_of_limits():
    assert_reach_agrees(tour("1.0"), ts.Limits(memory_bytes=1))
    assert isinstance(
        errors_by_target(tour("1.0"), ts.Limits(memory_bytes=1))["0.41"], ts.LimitError
    )


def test_a_limit_bars_only_the_versions_beyond_the_step_that_passes_it():
    graph = sketch("0.90", convolution("FP32", "FP32", f"Conv {POINTWISE}", bias=1))
    errors = errors_by_target(graph, limits := ts.Limits(memory_bytes=1))
    assert errors["0.80"] is None
    assert isinstance(errors["0.70"], ts.LimitError)
    assert_reach_agrees(graph, limits)


def test_reach_knows_of_what_only_the_models_refuse(monkeypatch):
    monkeypatch.setattr(AddShapesAndVariables, "down", lambda *_: None)
    assert_reach_agrees(tour("0.80"))
    assert "cannot hold the value" in str(errors_by_target(tour("0.80"), ts.Limits())["0.70"])


def test_every_change_is_described():
    assert all(all(change.describe()) for step in STEPS for change in step.changes)
