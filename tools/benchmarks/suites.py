"""`test` on 1,000 small valid tests, beside one process of the reference model for each."""

import itertools
import json
import shutil

import tosa_schema as ts
from tests.arm.tools import ArmTools
from tests.migrations.cases import REWRITES
from tests.sketch import sketch
from tosa_schema.executor import random_inputs

COUNT = 1000


def cells(bench, command, source):
    """`source` is a 1.0 suite, or None."""
    tests = _valid_tests(source) if source else list(_built_tests(bench.arm))
    copies = [bench.scratch / "suite" / str(index) for index in range(COUNT)]
    for copy, test in zip(copies, itertools.cycle(tests), strict=False):
        shutil.copytree(test, copy)
    ours = bench.process(command, "test", "-j", "1", "suite")
    peer = bench.in_process(lambda: [bench.arm.run_test(copy) for copy in copies])
    return f"test -j 1 on {COUNT:,} small tests", ours[0], peer


def _valid_tests(source):
    paths = sorted(source.rglob("desc.json"))
    valid = [path.parent for path in paths if not json.loads(path.read_text())["expected_failure"]]
    return [valid[index * len(valid) // COUNT] for index in range(COUNT)]


def _built_tests(arm):
    """The model's own results are the expected ones."""
    for index, case in enumerate(REWRITES.values()):
        if case.target == "1.0":
            (folder := arm.scratch / f"built{index}").mkdir()
            graph, tools = (
                ts.migrate(sketch(case.source, case.text)),
                ArmTools(arm.environment, folder),
            )
            tools.call(*tools.command_for(graph, random_inputs(graph)))
            descriptor = json.loads((folder / "desc.json").read_text())
            for name, file in zip(descriptor["ofm_name"], descriptor["ofm_file"], strict=True):
                (folder / file).rename(folder / f"Conformance-{name}.npy")
            yield folder
