"""Heavy weights beside a copy of the file, and a long graph beside flatc."""

import shutil

import numpy as np

import tosa_schema as ts
from tosa_schema.builder import Builder

PRIVATE_KILOBYTES = 400 << 10  # a file that is mapped to be read is not private memory
SHELL, COPY, SYNC = map(shutil.which, ("sh", "cp", "sync"))  # commands run without a PATH


def heavy():
    """32 layers of 2048 by 2048 in FP32, which is 537 MB."""
    builder, rng = Builder(), np.random.default_rng(0)
    layer = builder.input("x", "FP32", [1, 8, 2048])
    for _ in range(32):
        layer = builder.matmul(layer, rng.standard_normal((1, 2048, 2048), np.float32))
    builder.output("y", layer)
    return builder.build("0.80")


def long(layers=2500, step=0):
    """Quantized layers, each of which is 11 operators in 1.0. Multipliers differ by `step`."""
    builder, rng = Builder(), np.random.default_rng(0)
    layer = builder.input("x", "INT8", [1, 4, 4, 8])
    for index in range(layers):
        weights = builder.const(rng.integers(-99, 99, (8, 1, 1, 8), np.int8))
        bias = builder.const(rng.integers(-99, 99, 8, np.int32))
        sums = builder.conv2d(layer, weights, bias, input_zp=5)
        multiplier = (1 << 30) + index * step
        scaled = builder.rescale(sums, "INT8", multiplier=multiplier, shift=38, output_zp=5)
        layer = builder.clamp(scaled, 5, 127)
    builder.output("y", layer)
    return builder.build("0.80")


def rows(bench, command):
    """Each row's name, our seconds and the peer's."""

    def seconds(script, output=None):
        return bench.process(SHELL, "-c", script, output=output)[0]

    capped = f"ulimit -d {PRIVATE_KILOBYTES}; OPENBLAS_NUM_THREADS=1 {command}"
    start_up = seconds(f"OPENBLAS_NUM_THREADS=1 {command} explain WrongRank")
    ts.save(heavy(), bench.scratch / "heavy.tosa")
    copy = seconds(f"{COPY} --reflink=never heavy.tosa copy.tosa && {SYNC} copy.tosa", "copy.tosa")
    migrated = seconds(f"{capped} migrate heavy.tosa -o new.tosa", "new.tosa")
    yield "migrate 537 MB (peer: a copy and start-up)", migrated, copy + start_up
    for verb in ("validate", "info"):
        yield f"{verb} 537 MB (peer: start-up)", seconds(f"{capped} {verb} heavy.tosa"), start_up

    ts.save(long(), bench.scratch / "long.tosa")
    migrate = f"{command} migrate long.tosa -o new.tosa"
    plain, flatc, schema = seconds(migrate, "new.tosa"), bench.arm.flatc, bench.arm.schema
    printed = seconds(f"{flatc} -o flatc --json --raw-binary {schema} -- new.tosa")
    parsed = seconds(f"{flatc} -o flatc --binary {schema} flatc/new.json")
    yield "migrate to 27,500 operators", plain, printed + parsed
    yield "  with --verify (peer: without)", seconds(f"{migrate} --verify", "new.tosa"), plain
    info, validate = (seconds(f"{command} {verb} new.tosa") for verb in ("info", "validate"))
    yield "  info on the result (peer: validate)", info, validate
