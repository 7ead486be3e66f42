"""Pairs of graphs from functions of a builder and its inputs."""

from tosa_schema.builder import Builder


def built(inputs, *bodies, version="1.0"):
    """A graph for each body. `inputs` is text such as "FP32 2,3; INT8 4"."""
    graphs = []
    for body in bodies:
        b = Builder()
        values = [
            b.input(f"x{n}", type, [int(size) for size in shape.split(",")])
            for n, (type, shape) in enumerate(map(str.split, inputs.split(";")))
        ]
        b.output("y", b.identity(body(b, *values)))
        graphs.append(b.build(version))
    return graphs
