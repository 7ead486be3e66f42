"""`legalize` on a long graph at two lengths, and on heavy weights in little private memory.

python -m tools.benchmarks.legalizing
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tosa_schema as ts
from tools.benchmarks.scale import PRIVATE_KILOBYTES
from tosa_schema.builder import Builder
from tosa_schema.text import counted

TARGET = "TOSA-1.0+INT+FP+8k"


def layer(builder, x):
    """Two exact steps change it: the weights are INT4, and DOUBLE_ROUND has no effect."""
    weights = builder.const(np.ones((8, 1, 1, 8), np.int8), "INT4")
    sums = builder.conv2d(x, weights, builder.const(np.zeros(8, np.int32)))
    return builder.rescale(sums, "INT8", 1 << 27, 30, rounding_mode="DOUBLE_ROUND")


def network(layers, heavy_layers=0):
    """Each heavy layer has 16.8 MB of weights that no step touches."""
    builder, rng = Builder(), np.random.default_rng(0)
    x = builder.input("x", "INT8", [1, 4, 4, 8])
    for _ in range(layers):
        x = layer(builder, x)
    builder.output("y", x)
    z = builder.input("z", "FP32", [1, 8, 2048])
    for _ in range(heavy_layers):
        z = builder.matmul(z, rng.standard_normal((1, 2048, 2048), np.float32))
    builder.output("w", z)
    return builder.build()


def processor_seconds(command, path, *flags, capped=False):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (PRIVATE_KILOBYTES << 10,) * 2)

    before = sum(os.times()[2:4])
    subprocess.run(
        [sys.executable, "-m", "tosa_schema", command, path, *flags],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=cap if capped else None,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return sum(os.times()[2:4]) - before


def main():
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.tosa"), Path(folder, "new.tosa")
        for layers, heavy in ((250, 0), (2500, 0), (1, 32)):
            ts.save(network(layers, heavy), old)
            flags = "--profile", TARGET, "-o", new, "--force"
            ours = processor_seconds("legalize", old, *flags, capped=bool(heavy))
            peer = processor_seconds("validate", new)
            size = f"{counted(layers, 'layer')}, {old.stat().st_size / 1e6:.1f} MB"
            print(f"{size}: legalize {ours:.2f} s, validate {peer:.2f} s")


if __name__ == "__main__":
    main()
