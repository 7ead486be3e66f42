"""Python gets what the commands print."""

import pytest

import tosa_schema as ts
from tests.samples import EXAMPLE, tour
from tests.sketch import sketch
from tosa_schema.limits import DEFAULT_LIMITS
from tosa_schema.suites.descriptor import read_descriptor
from tosa_schema.suites.running import check_level, other_faults

OLD = ts.load(EXAMPLE)


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("", {}),
        ("-n", {"numbers": True}),
        ("--format dot", {"format": "dot"}),
        ("--around 2 --steps 0", {"around": 2, "steps": 0}),
    ],
)
def test_the_listing(flags, arguments, cli):
    assert ts.show(OLD, **arguments) + "\n" == cli(f"show old.json {flags}").stdout


@pytest.mark.parametrize("arguments", [{"format": "png"}, {"steps": 2}, {"around": "nothing"}])
def test_the_listing_refuses_what_the_command_does(arguments):
    with pytest.raises(ts.UsageError):
        ts.show(OLD, **arguments)


def test_the_notes_of_a_migration(cli):
    migration = ts.migrate_with_notes(OLD, "0.80")
    assert migration.graph == ts.migrate(OLD, "0.80") and migration.verification.proved
    printed = cli("migrate old.json --to 0.80").stdout.splitlines()[2:]
    assert [f"  {note}" for note in migration.notes] == printed != []
    assert "EXT-CONTROLFLOW" in ts.migrate_with_notes(tour("0.80")).new_extensions
    with pytest.raises(ts.UsageError, match="verify=False"):
        ts.migrate_with_notes(OLD, verify=False, inputs={"image": 0})


def test_the_kind_of_a_refusal(cli, tmp_path):
    (tmp_path / "suite").mkdir()
    ts.save(sketch("1.0", "input x FP32[1]\ny FP32[1] = SIN x | Sin\noutput y"), "suite/a.tosa")
    (tmp_path / "suite/desc.json").write_text('{"tosa_file": "a.tosa"}')
    (carried,) = ts.migrate_tests("suite", "new", "0.80")
    assert (carried.status, carried.kind) == ("refused", "no exact form")
    assert "1 refused (no exact form)" in cli("migrate suite --tests --to 0.80 -o new", 1).stdout


def test_a_rank_beyond_the_level_counts_as_the_wrong_rank_that_a_test_names(tmp_path):
    path = tmp_path / "desc.json"
    path.write_text('{"tosa_file": "a", "expected_failure": true, "error_if": "WrongRank"}')
    test = read_descriptor(path, None, DEFAULT_LIMITS)
    graph = sketch("0.80", "input x FP32[1,1,1,1,1,1,1]\noutput x")
    with pytest.raises(ts.UnpredictableError) as raised:
        check_level(test, ts.normalize(graph), DEFAULT_LIMITS)
    assert (raised.value.code, other_faults(test, raised.value)) == ("MAX_RANK", "")
