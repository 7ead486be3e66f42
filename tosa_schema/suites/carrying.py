"""Carrying whole tests to another version."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from tosa_schema.codec.placing import OutputExistsError
from tosa_schema.codec.suffixes import check_output_folder
from tosa_schema.codec.writing import encode, write_atomically
from tosa_schema.errors import (
    InputError,
    MigrationError,
    TosaError,
    UnpredictableError,
    UsageError,
)
from tosa_schema.executor.execution import execute
from tosa_schema.executor.inputs import take_inputs
from tosa_schema.ir import NormalizedGraph, normalize
from tosa_schema.ir.graph import CONSTANTS
from tosa_schema.ir.read import read_as
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.migrating.checks import migrate_with_notes
from tosa_schema.migrations import DEFAULT_TARGET
from tosa_schema.migrations.route import migrate_unchecked
from tosa_schema.models import Graph
from tosa_schema.numerics.tolerance import unequal
from tosa_schema.ops.registry import declaration
from tosa_schema.report import Report, describe
from tosa_schema.spec.dtypes import DTYPES, dtype_of
from tosa_schema.spec.stamps import parse_version
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import VERSIONS, position, traits
from tosa_schema.suites.bounds import applies
from tosa_schema.suites.confinement import suite_folder
from tosa_schema.suites.descriptor import Descriptor, require_descriptor
from tosa_schema.suites.finding import FoundTest, PathName, as_paths, find_tests
from tosa_schema.suites.judging import Judge, ResultFiles
from tosa_schema.suites.packing import Contents, pack
from tosa_schema.suites.precision_rules import carried_rule
from tosa_schema.suites.reference import Reference
from tosa_schema.suites.running import NO_FAILURE, check_level, missing_data, other_faults
from tosa_schema.suites.tensor_files import load_inputs
from tosa_schema.text import quoted, shown_path
from tosa_schema.validator.validation import examine

_MOST_ZEROS = 1 << 22
Refusal: TypeAlias = Literal[
    "no exact form", "undefined data", "another result", "its fault is gone", "no data"
]


@dataclass(frozen=True)
class CarriedTest:
    """What became of one test."""

    test: str
    """Its folder in the source."""
    status: Literal["migrated", "refused", "failed"]
    """A refused test would not be the same in the target; a failed one was not read or written."""
    reason: str
    """Why it was not written, or a warning."""
    kind: Refusal | None = None
    """Why a refused test was refused."""


class Destination(NamedTuple):
    folder: Path
    to: str
    source: str | None
    force: bool
    limits: Limits
    mapped: bool = False


class _RefusedError(TosaError):
    def __init__(self, kind: Refusal, detail: str) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


def migrate_tests(
    paths: PathName | Iterable[PathName],
    output: PathName,
    to: str = DEFAULT_TARGET,
    *,
    version: str | None = None,
    force: bool = False,
    allow_outside: bool = False,
    limits: Limits = DEFAULT_LIMITS,
) -> list[CarriedTest]:
    """Write every test under the paths into the folder `output`, for the tools of the version `to`.

    A test that cannot be carried is not written, and never raises. `version` overrides the graphs'
    stamps, and `force` replaces files that exist. A test that names a file outside the folder that
    was given fails, unless `allow_outside` is set.
    """
    destination = Destination(Path(output), to, version, force, limits)
    found = tests_to_carry(paths, destination, allow_outside)
    return [carry_test(destination, test) for test in found]


def tests_to_carry(
    paths: PathName | Iterable[PathName], destination: Destination, allow_outside: bool
) -> list[FoundTest]:
    given, folder = as_paths(paths), destination.folder
    for version in filter(None, (destination.to, destination.source)):
        parse_version(version)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{shown_path(folder)} is not a folder")
    check_output_folder(folder)
    for path in given:
        if Path(os.path.realpath(suite_folder(path))).is_relative_to(os.path.realpath(folder)):
            names = f"{shown_path(folder)} holds the source {shown_path(path)}"
            raise UsageError(f"{names}, which is never changed; name another folder")
    return find_tests(given, folder, allow_outside)


def carry_test(destination: Destination, found: FoundTest) -> CarriedTest:
    try:
        test = require_descriptor(found.descriptor, found.suite, destination.limits)
        files, warning = _convert(test, found, destination)
        _write(files, found.relative, [found.descriptor, *test.files()], destination)
    except MigrationError as error:
        obstacles = "; ".join(map(str, error.obstacles)) or error
        return CarriedTest(found.name, "refused", f"no exact form: {obstacles}", "no exact form")
    except _RefusedError as error:
        return CarriedTest(found.name, "refused", str(error), error.kind)
    except Exception as error:  # one test never stops the rest
        return CarriedTest(found.name, "failed", describe(error))
    return CarriedTest(found.name, "migrated", warning)


def _convert(
    test: Descriptor, found: FoundTest, destination: Destination
) -> tuple[dict[str, bytes], str]:
    """The files of the new test, and a warning."""
    limits = destination.limits
    reading = test.read_graph(destination.source, limits, mapped=destination.mapped)
    old = normalize(reading.graph)
    before = examine(old, limits)
    if not test.expected_failure:
        before.raise_for_errors()
    if before.ok and test.lacks_data():
        raise _RefusedError("no data", missing_data(found.descriptor))
    plain = _is_lone(old) and (not before.ok or _suits_plain(test, reading.graph, destination))
    migrated = migrate_with_notes(
        reading.graph, destination.to, verify=before.ok, plain_operators=plain, limits=limits
    ).graph
    new = normalize(migrated)
    after = examine(new, limits)
    if before.ok:
        contents, warning = _valid(test, old, new, limits)
    else:
        _require_same_fault(test, before, after, new.version)
        if new.version != old.version:
            _require_rejection(migrated, limits)
        contents, warning = _invalid(test, old, new, limits), ""
    binary = bytearray()
    for piece in encode(migrated, "binary"):
        limits.check("memory_bytes", 2 * (len(binary) + len(piece)), "the new graph")
        binary += piece
    reading.check_unchanged()
    return pack(contents, new, after.needs, bytes(binary)), warning


def _is_lone(graph: NormalizedGraph) -> bool:
    """Whether it is a test of one operator, which a migration could turn into several."""
    nodes = (node for block in graph.blocks for node in block.nodes)
    ops = [declaration(node.op) for node in nodes if node.op not in CONSTANTS]
    return len(ops) == 1 and (bool(ops[0].gaps) or not ops[0].reads_elements)


def _suits_plain(test: Descriptor, graph: Graph, destination: Destination) -> bool:
    """Whether the plain operator of the target gives the same on the test's data."""
    limits = destination.limits
    migrated = migrate_unchecked(graph, destination.to, limits, plain_operators=True).graph
    old, new = normalize(graph), normalize(migrated)
    inputs = take_inputs(old, load_inputs(old, test.inputs, limits))
    try:
        want = execute(old, inputs, None, None, None, limits)
    except UnpredictableError:
        return True
    try:
        got = execute(new, _converted_inputs(inputs, new), None, None, None, limits)
    except UnpredictableError:
        return False
    return not any(unequal(got[name], want[name]).any() for name in want)


def _converted_inputs(inputs: dict[str, Array], new: NormalizedGraph) -> dict[str, Array]:
    """The inputs with the same bits, where an unsigned type came or went."""
    return {value.name: inputs[value.name].view(dtype_of(value.type)) for value in new.inputs}


def _require_same_fault(test: Descriptor, before: Report, after: Report, version: str) -> None:
    if after.ok:
        raise _RefusedError("its fault is gone", f"the graph is valid {version}")
    if (others := other_faults(test, after)) and not other_faults(test, before):
        raise _RefusedError("its fault is gone", f"in {version}, {others}")


def _require_rejection(graph: Graph, limits: Limits) -> None:
    """A model that knows a later version with the same files follows that, whatever the stamp."""
    for later in VERSIONS[position(graph.VERSION) + 1 :][:1]:
        if traits(later).only_appends and examine(read_as(graph, later), limits).ok:
            reason = f"{later} allows the graph, and so Arm's current model runs it"
            raise _RefusedError("its fault is gone", reason)


def _invalid(
    test: Descriptor, old: NormalizedGraph, new: NormalizedGraph, limits: Limits
) -> Contents:
    try:
        inputs = _converted_inputs(take_inputs(old, load_inputs(old, test.inputs, limits)), new)
    except (InputError, OSError, KeyError, ValueError):  # the declarations may be anything
        # Arm's model stops at a missing input, before it could find the fault.
        inputs = {
            value.name: np.zeros(value.shape, dtype_of(value.type))
            for value in new.inputs
            if value.type in DTYPES
            and value.has_shape
            and 0 <= min(value.shape, default=0) <= max(value.shape, default=0) <= _MOST_ZEROS
            and value.size <= _MOST_ZEROS
        }
    return Contents(test._replace(origin=None), inputs, {})


def _valid(
    test: Descriptor, old: NormalizedGraph, new: NormalizedGraph, limits: Limits
) -> tuple[Contents, str]:
    old_inputs = take_inputs(old, load_inputs(old, test.inputs, limits))
    inputs = _converted_inputs(old_inputs, new)
    files, types = ResultFiles(old, limits), {value.name: value.type for value in new.outputs}
    old_stored, stored = {}, {}
    for index, output in enumerate(() if test.expected_failure else test.outputs):
        if (array := files.stored(output)) is not None:
            old_stored[index], type = array, files.declared(output.name).type
            if array.dtype != dtype_of(type):
                raise InputError(f"the stored result for {quoted(output.name)} exceeds {type}")
            stored[index] = array.view(dtype_of(types[output.name]))
    carried = test._replace(origin=test.origin or old.version)
    try:
        carried = _with_rules(carried, old.version, new, inputs, limits)
        problem = _problem(Contents(carried, inputs, stored), new, limits)
    except UnpredictableError as error:
        if not test.expected_failure:
            raise _RefusedError("undefined data", f"in {new.version}, {error}") from None
        problem = None
    except UsageError:
        return Contents(carried, inputs, stored), "not run, since it has a CUSTOM operator"
    lost = _lost_rules(test, carried, new.version)
    # The old test also runs if it loses a rule, so that one which never applied is an error.
    failed = bool(problem or lost) and _fails(Contents(test, old_inputs, old_stored), old, limits)
    if problem and not failed:
        kind: Refusal = "its fault is gone" if test.expected_failure else "another result"
        raise _RefusedError(kind, f"in {new.version}, {problem}")
    if failed and not problem:
        raise _RefusedError("its fault is gone", f"it failed, but {lost}")
    warning = f"it fails, as it did before: {problem}" if problem else ""
    return Contents(carried, inputs, stored), "; ".join(filter(None, (warning, lost)))


def _lost_rules(test: Descriptor, carried: Descriptor, version: str) -> str:
    return "; ".join(
        f"{quoted(old.name)} loses its rule, as {old.precision.mode} does not apply in {version}"
        for old, new in zip(test.outputs, carried.outputs, strict=True)
        if old.precision and not new.precision
    )


def _with_rules(
    test: Descriptor, source: str, new: NormalizedGraph, inputs: dict[str, Array], limits: Limits
) -> Descriptor:
    """The test with the rules of `meta.compliance` as the target has them."""
    if test.expected_failure or not any(output.precision for output in test.outputs):
        return test
    reference = Reference(new, inputs, limits, flush=False)
    declared, outputs = {value.name: value for value in new.outputs}, []
    for output in test.outputs:
        step, rule = reference.maker(declared[output.name]), output.precision
        if rule:
            lone = step if reference.operators <= 1 else None
            rule = carried_rule(rule, lone, source, new.version)
        outputs.append(output._replace(precision=rule if rule and applies(rule, step) else None))
    return test._replace(outputs=tuple(outputs))


def _problem(contents: Contents, graph: NormalizedGraph, limits: Limits) -> str | None:
    test, inputs, stored = contents
    check_level(test, graph, limits)
    ours = execute(graph, inputs, None, None, None, limits)
    if test.expected_failure:
        return NO_FAILURE
    by_name = {test.outputs[index].name: array for index, array in stored.items()}
    return "; ".join(Judge(test, graph, inputs, ours, limits).problems(by_name)) or None


def _fails(contents: Contents, graph: NormalizedGraph, limits: Limits) -> bool:
    try:
        return bool(_problem(contents, graph, limits))
    except UnpredictableError:
        return not contents.test.expected_failure


def _write(
    files: dict[str, bytes], relative: Path, sources: list[Path], destination: Destination
) -> None:
    folder = destination.folder / relative
    place = Path(os.path.realpath(destination.folder), relative)
    read = set(map(os.path.realpath, sources))
    for name in files:
        shown = shown_path(folder / name)
        if (real := os.path.realpath(folder / name)) != str(place / name):
            raise UsageError(f"{shown} is reached by a symbolic link, which is not followed")
        if real in read:
            raise UsageError(f"{shown} is a file of the source, which is never changed")
        if os.path.lexists(real) and not (destination.force and Path(real).is_file()):
            raise OutputExistsError(folder / name)
    place.mkdir(parents=True, exist_ok=True)
    # The descriptor goes first and comes last, so that no half of a test is taken for one.
    if destination.force:
        (place / next(reversed(files))).unlink(missing_ok=True)
    for name, content in files.items():
        write_atomically(place / name, [content], exclusive=not destination.force)
