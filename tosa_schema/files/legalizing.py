"""Legalizing one file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tosa_schema import migrating
from tosa_schema.codec.reading import naming_the_file
from tosa_schema.codec.walking import interface_names
from tosa_schema.errors import MigrationError, UsageError
from tosa_schema.files.input import Input, Warn, warn_about
from tosa_schema.files.output import Output
from tosa_schema.ir import normalize
from tosa_schema.legalizing.driver import Legalization, described, fitted
from tosa_schema.legalizing.search import FitRequest, StepSearch
from tosa_schema.legalizing.text.functions import legalize_text
from tosa_schema.limits import Limits
from tosa_schema.loading import Source, opened_content
from tosa_schema.models import Graph
from tosa_schema.spec.releases import holds, release_for, release_traits
from tosa_schema.stand_ins import refuse_stand_ins
from tosa_schema.suites.tensor_files import load_inputs
from tosa_schema.validator.choices import Choice


class Samples(NamedTuple):
    """What the allowed steps are measured on."""

    inputs: Mapping[str, Path]
    seed: int


class LegalizedFile(NamedTuple):
    graphs: Sequence[tuple[str, Legalization]]
    """Each function of MLIR text with its name, or one graph without."""
    llvm: int | None = None
    """The release for which MLIR was written."""
    respelled: Mapping[str, int] | None = None
    """What that took, if the text was of another release."""


def legalize_file(
    file: Input, target: Output, request: FitRequest, samples: Samples, warn: Warn
) -> LegalizedFile:
    """Write what fits the target, or raise and write nothing."""
    target.check()
    if target.llvm and (version := request.choice.version) and not holds(target.llvm, version):
        own = release_traits(target.llvm).version
        raise UsageError(f"LLVM {target.llvm} has TOSA {own}, but the target takes {version}")
    opened = file.open()
    format = target.format or target.suffix_format
    if opened.mlir and format in (None, "mlir") and file.partition is None:
        if file.version or samples.inputs:
            raise UsageError("--from and --input are for one function; name it with --partition")
        return _edit_text(opened, target, request, samples.seed, warn)
    return _write_graph(file, opened, target, request, samples, warn)


def try_text(opened: Source, choice: Choice, allow: Sequence[str], limits: Limits) -> None:
    """Raise what `legalize_file` would for MLIR text, and write nothing."""
    assert opened.mlir and opened.mlir.data is not None
    legalize_text(opened.mlir.data, FitRequest(choice, allow, limits), None, opened.name)


def _edit_text(
    opened: Source, target: Output, request: FitRequest, seed: int, warn: Warn
) -> LegalizedFile:
    assert opened.mlir and opened.mlir.data is not None and opened.partitions
    with naming_the_file(opened.name):
        result = legalize_text(opened.mlir.data, request, target.llvm, opened.name)
    graphs = [(name, described(search, {}, seed)) for name, search in result.searches]
    text = result.respelled
    target.write(text.pieces())
    for warning in text.warnings:
        warn(warning)
    return LegalizedFile(graphs, result.release, text.notes if text.changed else None)


def _write_graph(
    file: Input, opened: Source, target: Output, request: FitRequest, samples: Samples, warn: Warn
) -> LegalizedFile:
    reading = warn_about(opened.read(file.version, file.partition), opened, warn)
    target.check(reading)
    graph, llvm = reading.graph, None
    if target.format_of(reading) == "mlir":
        llvm = target.llvm or release_for(request.choice.version)
        request = _for_release(request, graph, llvm)
    else:
        refuse_stand_ins(interface_names(graph), "be written as a binary or as JSON")
    inputs = load_inputs(normalize(graph), samples.inputs, file.limits) if samples.inputs else {}
    try:
        search = fitted(graph, request._replace(open_shapes=llvm is not None), reading.locate)
        result = described(search, inputs, samples.seed)
        text = _as_text(result.graph, request, llvm, warn) if llvm else None
    finally:
        reading.check_unchanged()
    if text:
        target.write([text])
    else:
        target.write_graph(result.graph, reading, file.limits)
    if file.partition is None and len(opened.partitions) > 1:
        warn(f"{target} has only {reading.partition} of {opened.name}, with its calls inlined")
    return LegalizedFile([("", result)], llvm)


def _for_release(request: FitRequest, graph: Graph, llvm: int) -> FitRequest:
    """MLIR has the version of its release, so that is the version to fit."""
    if request.choice.version or holds(llvm, graph.VERSION):
        return request
    return request._replace(choice=request.choice._replace(version=release_traits(llvm).version))


def _as_text(graph: Graph, request: FitRequest, llvm: int, warn: Warn) -> bytes:
    """Writing may add operators, so what the text reads back as must fit too."""
    text = migrating.to_mlir(graph, llvm, limits=request.limits)
    written = opened_content(text.data, request.limits).read().graph
    if errors := StepSearch(written, request).errors:
        raise MigrationError(f"as MLIR for LLVM {llvm} the graph does not fit: {errors[0]}")
    for warning in text.warnings:
        warn(warning)
    return text.data
