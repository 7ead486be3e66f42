"""Times tosa-schema beside Arm's tools in one run, and prints the ratios.

TOSA_TOOLS=<environment with tosa-tools> python -m tools.benchmarks [MODEL...]
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tosa_schema as ts
from tests.arm.tools import QUIET, ArmTools
from tests.migrations.cases import REWRITES
from tests.samples import EXAMPLE, ROOT
from tests.sketch import sketch
from tools.benchmarks import scale, suites
from tools.benchmarks.networks import chain, mobilenet, wide_layer
from tools.benchmarks.timing import COMMAND, Timer, compile_sources, heading, row
from tosa_schema.executor import random_inputs

NO_INPUTS = {"tosa_file": "", "ifm_name": [], "ifm_file": [], "ofm_name": [], "ofm_file": []}


class Bench(Timer):
    def __init__(self, arm, repeats):
        super().__init__(arm.scratch, repeats)
        self.arm = arm

    def model(self, name, graph):
        ts.save(graph, binary := self.scratch / "old.tosa")
        ts.save(graph, dump := self.scratch / "old.json")
        schema = ROOT / "schemas" / f"tosa-{ts.version_of(graph)}.fbs"
        flatc = (self.arm.flatc, "-o", "flatc", "--defaults-json")
        parse = self.process(*flatc, "--binary", schema, dump, output="flatc/old.tosa")
        reprint = self.process(*flatc, "--json", schema, "--", binary, output="flatc/old.json")
        ours = self.process(COMMAND, "migrate", dump, "-o", "new.json", output="new.json")
        size = f"{dump.stat().st_size / 1e6:.0f} MB of JSON"
        row(f"{name}: migrate {size}", ours[0], parse[0] + reprint[0])
        row(f"{name}: peak memory of that", ours[1], max(parse[1], reprint[1]), "MB")

        new, inputs = ts.migrate(graph), random_inputs(graph)
        model = self.arm.command_for(new, random_inputs(new))
        ours = self.in_process(lambda: ts.run(ts.load(binary), inputs))
        row(f"{name}: load and run", ours, self.process(*model)[0])
        ours = self.in_process(lambda: ts.validate(ts.load(binary)))
        row(f"{name}: load and validate", ours, self.process(*model, "--validate_only", "1")[0])

    def small_files(self, source):
        (folder := self.scratch / "small").mkdir()
        if source:
            files = sorted(source.rglob("*.tosa"))
        else:
            cases = [case for case in REWRITES.values() if "1.0" in (case.source, case.target)]
            files = [self.scratch / f"case{index}.tosa" for index in range(len(cases))]
            for case, path in zip(cases, files, strict=True):
                ts.save(ts.migrate(sketch(case.source, case.text)), path)
        copies = [folder / f"{index}.tosa" for index in range(1000)]
        for copy, path in zip(copies, itertools.cycle(files), strict=False):
            shutil.copy(path, copy)

        accepted = []
        (self.scratch / "desc.json").write_text(json.dumps(NO_INPUTS))

        def peer():
            for copy in copies:
                command = [self.arm.model, "--tosa_file", copy, "--validate_only", "1"]
                done = subprocess.run(
                    command, env=QUIET, cwd=self.scratch, capture_output=True, check=False
                )
                accepted.append(done.returncode == 0)

        ours = self.process(COMMAND, "validate", "-j", "1", folder, codes=(0, 1))
        row("validate -j 1 on 1,000 small files", ours[0], self.in_process(peer))
        assert any(accepted), "the reference model validated nothing"

    def start_up(self, path):
        ours = self.process(COMMAND, "migrate", path, "-o", "small.json", output="small.json")
        bare = self.process(sys.executable, "-c", "import numpy, pydantic, click")
        row(f"migrate {path.name} (peer: the imports)", ours[0], bare[0])

    def growth(self, name, small, large, suffix):
        for verb, *flags in (("migrate", "-o", f"new{suffix}"), ("run", "--random")):
            costs = []
            for graph in (large, small):
                ts.save(graph, path := self.scratch / f"grown{suffix}")
                costs.append(self.process(COMMAND, verb, path, *flags, output=f"new{suffix}"))
            row(f"{verb}, {name}", costs[0][0], costs[1][0])
            row("  peak memory of that", costs[0][1], costs[1][1], "MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="default: a built MobileNetV2")
    parser.add_argument("--cases", type=Path, help="a suite of small 1.0 tests")
    parser.add_argument("--small", type=Path, default=EXAMPLE, help="the file to time start-up on")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    if "TOSA_TOOLS" not in os.environ:
        parser.error("set TOSA_TOOLS to a virtual environment that has tosa-tools")
    compile_sources()
    graphs = {path.parent.name or path.name: ts.load(path) for path in arguments.models}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(ArmTools(Path(os.environ["TOSA_TOOLS"]), Path(scratch)), arguments.repeats)
        heading("ours", "peer")
        for name, graph in (graphs or {"int8": mobilenet(True), "fp32": mobilenet(False)}).items():
            bench.model(name, graph)
        bench.small_files(arguments.cases)
        row(*suites.cells(bench, COMMAND, arguments.cases))
        bench.start_up(arguments.small.resolve())
        for cells in scale.rows(bench, COMMAND):
            row(*cells)
        print()
        heading("tenfold", "base")
        bench.repeats = 1
        weights = wide_layer(3_500_000), wide_layer(35_000_000)
        bench.growth("35 against 3.5 million weights, JSON", *weights, ".json")
        bench.growth("50,000 against 5,000 operators, binary", chain(5_000), chain(50_000), ".tosa")


if __name__ == "__main__":
    main()
