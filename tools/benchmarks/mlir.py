"""Times the migration of MLIR text beside mlir-opt, and the reading of decimals beside numpy.

LLVM=<folder with 19/bin and 22/bin> python -m tools.benchmarks.mlir [MODEL] [--cpu]
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np

import tosa_schema as ts
from tools.benchmarks import scale
from tools.benchmarks.networks import mobilenet, wide_layer
from tools.benchmarks.timing import COMMAND, Timer, compile_sources, heading, row

OLD, NEW = 19, 22
COLUMNS = 1024
CONSTANT = """func.func @main() -> {type} {{
  %0 = "tosa.const"() {{values = dense<[{rows}]> : {type}}} : () -> {type}
  return %0 : {type}
}}
"""


class Bench(Timer):
    def __init__(self, llvm, scratch, repeats, cpu):
        super().__init__(scratch, repeats, cpu)
        self.llvm = llvm

    def opt(self, release, source, output):
        return self.process(self.llvm / f"{release}/bin/mlir-opt", source, "-o", output)

    def migrate(self, graph):
        """Seconds and megabytes for the graph, as the old release itself prints it."""
        (self.scratch / "written.mlir").write_bytes(ts.dumps(graph, "mlir", llvm=OLD))
        self.opt(OLD, "written.mlir", "old.mlir")
        flags = ("--llvm", NEW, "-o", "new.mlir")
        return self.process(COMMAND, "migrate", "old.mlir", *flags, output="new.mlir")

    def model(self, name, graph):
        ours, peer = self.migrate(graph), self.opt(NEW, "new.mlir", "printed.mlir")
        size = (self.scratch / "old.mlir").stat().st_size / 1e6
        row(f"migrate {name}, {size:.0f} MB", ours[0], peer[0])
        row("  peak memory of that", ours[1], peer[1], "MB")

    def growth(self, name, small, large):
        tenfold, base = self.migrate(large), self.migrate(small)
        row(f"migrate, {name}", tenfold[0], base[0])
        row("  peak memory of that", tenfold[1], base[1], "MB")

    def decimals(self, element, numbers, spelling):
        items = [format(number, spelling) for number in numbers.tolist()]
        lines = [", ".join(items[i : i + COLUMNS]) for i in range(0, len(items), COLUMNS)]
        type, flat = f"tensor<{len(lines)}x{COLUMNS}x{element}>", ", ".join(lines)
        text = CONSTANT.format(type=type, rows=f"[{'], ['.join(lines)}]").encode()
        ours = self.in_process(lambda: ts.loads(text))
        peer = self.in_process(lambda: np.array(flat.split(","), numbers.dtype))
        row(f"load {len(text) / 1e6:.0f} MB of decimal lists, {element}", ours, peer)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, help="default: a built MobileNetV2")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cpu", action="store_true", help="count processor time, not elapsed")
    arguments = parser.parse_args()
    if "LLVM" not in os.environ:
        parser.error(f"set LLVM to a folder that has {OLD}/bin/mlir-opt and {NEW}/bin/mlir-opt")
    compile_sources()
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        llvm = Path(os.environ["LLVM"]).resolve()
        bench = Bench(llvm, Path(scratch), arguments.repeats, arguments.cpu)
        heading("ours", "peer")
        bench.model("the model", ts.load(arguments.model) if arguments.model else mobilenet(False))
        bench.model("the long graph", scale.long())
        bench.model("the same with distinct multipliers", scale.long(step=1))
        bench.decimals("f32", rng.standard_normal(1024 * COLUMNS, np.float32), ".6e")
        bench.decimals("i8", rng.integers(-128, 128, 3200 * COLUMNS, np.int8), "d")
        print()
        heading("tenfold", "base")
        bench.repeats = 1
        weights = wide_layer(14_000_000), wide_layer(140_000_000)
        bench.growth("140 against 14 million weights", *weights)
        bench.growth("10,000 against 1,000 layers", scale.long(1_000), scale.long(10_000))


if __name__ == "__main__":
    main()
