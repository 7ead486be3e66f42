"""The files of a test, as the tools of its version read them."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from tosa_schema.ir import NormalizedGraph
from tosa_schema.report import Needs
from tosa_schema.spec.dtypes import ALL_FLOATS, BLOCK_SCALED
from tosa_schema.spec.tensors import Array
from tosa_schema.spec.versions import NEWEST, OLDEST, VERSIONS, between, traits
from tosa_schema.suites.array_folder import FileNames
from tosa_schema.suites.checks import scale_outputs
from tosa_schema.suites.compliance import entry_for
from tosa_schema.suites.descriptor import ORIGIN_TAG, Descriptor, ExpectedOutput
from tosa_schema.suites.finding import DESCRIPTOR
from tosa_schema.suites.tensor_files import file_suffixes, npy_files

# The keys that Arm's runner takes in some versions, and refuses in the others.
_KEYS = {
    "expected_return_code": (OLDEST, "0.90"),
    "terminate_early": ("1.0", NEWEST),
    "test_details": ("1.0", NEWEST),
    "test_requirements": ("1.0", NEWEST),
}
_REWRITTEN = ("ifm_placeholder", "expected_result_file", "meta", "tag")
_NEED_BOUNDS_FILE = ("DOT_PRODUCT", "ABS_ERROR", "FP_SPECIAL", "RESCALE_INEXACT", "PRECOMPUTED")


class Contents(NamedTuple):
    test: Descriptor
    inputs: dict[str, Array]
    stored: dict[int, Array]
    """The expected results, by their place among the test's outputs."""


def pack(
    contents: Contents, graph: NormalizedGraph, needs: Needs, binary: bytes
) -> dict[str, bytes]:
    """The files by their names, which are plain. The descriptor is the last."""
    test, inputs, stored = contents
    names, types = FileNames(), {v.name: v.type for v in (*graph.inputs, *graph.outputs)}
    outputs = test.outputs or [
        ExpectedOutput(value.name, f"result-{index}.npy", None, None)
        for index, value in enumerate(graph.outputs)
    ]
    files = {names.new_stem(test.graph.stem, ".tosa") + ".tosa": binary}

    def add(stem: str, name: str, array: Array) -> str:
        contents = npy_files(array, types[name], graph.stamp)
        stem = names.new_stem(stem, *contents)
        files.update({stem + suffix: content for suffix, content in contents.items()})
        return f"{stem}.npy"

    fields = _kept_fields(test, graph.version)
    fields["tosa_file"], fields["ifm_name"] = next(iter(files)), list(inputs)
    fields["ifm_file"] = [
        add(test.inputs[name].stem if name in test.inputs else name, name, array)
        for name, array in inputs.items()
    ]
    fields["ofm_name"] = [output.name for output in outputs]
    fields["ofm_file"] = [
        names.new_stem(Path(output.file).stem, *file_suffixes(types.get(output.name, ""))) + ".npy"
        for output in outputs
    ]
    fields["expected_failure"] = test.expected_failure
    expected = [
        add(_stored_stem(outputs[index], len(stored) == len(outputs)), outputs[index].name, array)
        for index, array in stored.items()
    ]
    if expected and len(expected) == len(outputs):
        fields["expected_result_file"] = expected
    for key, names_key in (("ifm_type", "ifm_name"), ("ofm_type", "ofm_name")):
        if key in fields:
            fields[key] = [types.get(name, "UNKNOWN") for name in fields[names_key]]
    if test.origin != graph.version and any(types[outputs[i].name] in ALL_FLOATS for i in stored):
        fields.setdefault("tag", []).append(f"{ORIGIN_TAG}{test.origin}")
    _add_requirements(fields, test, graph, needs)
    # The JSON reader hands long lists of small numbers over as bytes.
    return files | {DESCRIPTOR: f"{json.dumps(fields, indent=2, default=list)}\n".encode()}


def _kept_fields(test: Descriptor, version: str) -> dict[str, Any]:
    """The fields of the old descriptor that hold in the new one."""
    fields = {
        key: value
        for key, value in test.fields.items()
        if key not in _REWRITTEN and between(version, *_KEYS.get(key, ()))
    }
    tags = [tag for tag in test.fields.get("tag") or () if not tag.startswith(ORIGIN_TAG)]
    return fields | {"tag": tags} if tags else fields


def _stored_stem(output: ExpectedOutput, listed: bool) -> str:
    """A stored result's own stem, unless a run would overwrite it or it cannot be listed."""
    assert output.stored
    stem = output.stored.stem
    return stem if listed and stem != Path(output.file).stem else f"Conformance-{output.name}"


def _add_requirements(
    fields: dict[str, Any], test: Descriptor, graph: NormalizedGraph, needs: Needs
) -> None:
    """`meta.compliance`, and the keys that go with it. Stored data needs no `meta.data_gen`."""
    is_numbered = traits(graph.version).extensions  # whether descriptors have a version
    if fields.get("version") in VERSIONS:
        fields["version"] = graph.version
    elif not is_numbered:
        fields.pop("version", None)
    declared = {value.name: value for value in graph.outputs}
    entries = {
        name: entry_for(rule, declared[name].type, declared[name].shape, graph.version)
        for name, _, _, rule in (() if test.expected_failure else test.outputs)
        if rule
    }
    if any(declared[name].type in BLOCK_SCALED or name in scale_outputs(graph) for name in entries):
        # Such entries refer to each other. A single version has blocks, so they hold as they are.
        entries = test.fields["meta"]["compliance"]["tensors"]
    if entries:
        number = fields.get("version", "1.0") if is_numbered else "0.1"
        fields["meta"] = {"compliance": {"version": number, "tensors": entries}}
    if is_numbered:
        profiles = needs.profiles or ("PRO-FP", "PRO-INT")
        any_order = any(output.precision and output.precision.any_order for output in test.outputs)
        fields["test_requirements"] = {
            "profiles_supported": [f"tosa-{name.lower()}" for name in profiles],
            "extensions_required": [f"tosa-{name.lower()}" for name in needs.extensions],
            "bounds_file_required": any_order
            or any(e["mode"] in _NEED_BOUNDS_FILE for e in entries.values()),
        }
