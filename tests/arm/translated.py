"""A graph written as MLIR, made a binary again by `tosa-translate`, and run on Arm's model."""

import json
import shutil

import tosa_schema as ts

SAME = "the same bytes"


def translate(arm, graph):
    """The path of the binary, or None if the translator refuses the text."""
    text, binary = arm.scratch / "graph.mlir", arm.scratch / "translated.tosa"
    ts.save(graph, text, llvm=24)
    command = [arm.environment / "bin" / "tosa-translate", "--serialize", text, "-o", binary]
    return None if arm.call(*command, codes=range(-64, 256)) else binary


def outcome(arm, test):
    """How the model's results for the translated graph compare with those for the test's own."""
    folder = arm.scratch / "test"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(test, folder)
    descriptor = json.loads((folder / "desc.json").read_text())
    graph = ts.load(folder / descriptor["tosa_file"])
    if not (binary := translate(arm, graph)):
        return "the translator refuses it"
    if (wanted := _results(arm, folder, descriptor)) is None:
        return "the model refuses the original"

    # The translator names inputs and outputs by their positions.
    old, new = ts.normalize(graph), ts.normalize(ts.load(binary))
    for key, these, those in (
        ("ifm_name", old.inputs, new.inputs),
        ("ofm_name", old.outputs, new.outputs),
    ):
        names = {a.name: b.name for a, b in zip(these, those, strict=True)}
        descriptor[key] = [names[name] for name in descriptor[key]]
    shutil.copy(binary, folder / descriptor["tosa_file"])
    if (got := _results(arm, folder, descriptor)) is None:
        return "the model refuses it"
    return SAME if got == wanted else "another result"


def _results(arm, folder, descriptor):
    (folder / "desc.json").write_text(json.dumps(descriptor))
    files = [folder / name for name in descriptor["ofm_file"]]
    for file in files:
        file.unlink(missing_ok=True)
    failed = arm.run_test(folder, level="EIGHTK", codes=range(-64, 256))
    return None if failed else [file.read_bytes() for file in files]
