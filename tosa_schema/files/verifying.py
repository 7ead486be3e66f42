"""Verifying the graphs of two files, and saving the inputs that show a difference."""

from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from tosa_schema.codec.walking import interface_names
from tosa_schema.compare.verification import Verification
from tosa_schema.compare.verifying import verify
from tosa_schema.errors import UsageError
from tosa_schema.files.comparing import FilePair, GraphPair, located
from tosa_schema.files.input import Input, Warn
from tosa_schema.ir import normalize
from tosa_schema.limits import Limits
from tosa_schema.loading import Reading
from tosa_schema.report import json_object
from tosa_schema.stand_ins import refuse_stand_ins
from tosa_schema.suites.array_folder import ArrayFolder
from tosa_schema.suites.tensor_files import load_inputs, scale_file
from tosa_schema.validator.unknown_sizes import variables_of


class VerifySettings(NamedTuple):
    inputs: dict[str, Path]
    seed: int
    output: Path | None
    force: bool


class Verified(NamedTuple):
    """The verdict on one pair of graphs."""

    name: str | None
    result: Verification
    inputs: dict[str, Path]
    state: dict[str, Path]
    """The saved files, by the names of the first graph's inputs and variables."""

    def record(self) -> dict[str, Any]:
        """As `--json` prints it."""
        result = self.result
        place = asdict(result.place, dict_factory=json_object) if result.place else {}
        return {
            "graph": self.name,
            "ok": result.ok,
            "status": result.status,
            "message": result.message,
            "tensor": result.tensor,
            "first": place.get("first"),
            "second": place.get("second"),
            "inputs": {name: str(path) for name, path in self.inputs.items()},
            "state": {name: str(path) for name, path in self.state.items()},
        }


def verify_files(
    first: Input, second: Input, settings: VerifySettings, warn: Warn
) -> list[Verified]:
    given = list(settings.inputs.values())
    spared = [first.path, second.path, *given, *filter(Path.exists, map(scale_file, given))]
    folder = settings.output and ArrayFolder(settings.output, spared, settings.force)
    files, verdicts = FilePair(first, second, warn), []
    with folder or nullcontext():
        for number, pair in enumerate(files.graphs()):
            if pair.name and given:
                raise UsageError("--input is for one graph; choose it with --partition")
            result = _verified(pair, settings, first.limits)
            verdicts.append(Verified(pair.name, result, {}, {}))
            if folder and pair.first and result.inputs is not None:
                _save(verdicts[-1], pair.first, folder, (str(number),) if pair.name else ())
    if files.are_other_programs():
        reason = "only TOSA is compared; to ask about one partition alone, pass --partition"
        verdicts.append(
            Verified("the rest of the programs", Verification("unverified", reason), {}, {})
        )
    unread = Verification("unverified", "its text is not the same, and it has no TOSA operator")
    return verdicts + [Verified(name, unread, {}, {}) for name in files.changed_other_functions()]


def _verified(pair: GraphPair, settings: VerifySettings, limits: Limits) -> Verification:
    _, a, b = pair
    if a is None or b is None:
        return Verification("different", f"only the {'first' if a else 'second'} file has it")
    inputs = load_inputs(normalize(a.graph), settings.inputs, limits) if settings.inputs else {}
    result = verify(a.graph, b.graph, inputs=inputs, seed=settings.seed, limits=limits)
    a.check_unchanged()
    b.check_unchanged()
    if result.place:
        place = located(result.place, a, b)
        message = result.message.replace(str(result.place), str(place), 1)
        result = replace(result, message=message, place=place)
    try:
        refuse_stand_ins([*interface_names(a.graph), *interface_names(b.graph)], "be verified")
    except UsageError as error:
        # What the graph lacks may differ too, or may never give the inputs that show a difference.
        message = f"{error}; the TOSA operators alone are {result.status}: {result.message}"
        return Verification("unverified", message, result.tensor, place=result.place)
    return result


def _save(
    verdict: Verified, reading: Reading, folder: ArrayFolder, prefix: tuple[str, ...]
) -> None:
    graph, result = normalize(reading.graph), verdict.result
    inputs = {value.name: value for value in graph.inputs}
    groups = (
        (prefix, inputs, result.inputs or {}, verdict.inputs),
        ((*prefix, "state"), variables_of(graph), result.state or {}, verdict.state),
    )
    for start, values, arrays, _ in groups:  # refuse before the first file is written
        for name in arrays:
            folder.reserve((*start, name), values[name].type)
    for start, values, arrays, saved in groups:
        for name, array in arrays.items():
            saved[name] = folder.save((*start, name), array, values[name].type)
