"""Back ends with one fault each, and graphs to find it in."""

import numpy as np

import tosa_schema as ts
from tosa_schema.builder import Builder


def operators(graph):
    blocks = ts.normalize(graph).blocks
    return [node for block in blocks for node in block.nodes if not node.op.startswith("CONST")]


def names(graph):
    return [node.op for node in operators(graph)]


def crashes_on(is_fatal):
    def backend(graph, inputs):
        for node in operators(graph):
            if is_fatal(node):
                raise RuntimeError(f"cannot lower '{node.outputs[0].name}', number {node.index}")

    return backend


def feeds(first, second):
    return lambda node: (
        node.op == second
        and any(value.producer and value.producer.op == first for value in node.inputs)
    )


def subtracts(graph, inputs):
    editor = ts.Editor(graph)
    editor.rewrite(lambda node, e: e.sub(*node.inputs) if node.op == "ADD" else None)
    return ts.run(editor.build(), inputs)


def chain(version="1.0", length=12):
    """One ADD and one EXP into a MUL, among many other operators."""
    random, b = np.random.default_rng(0), Builder()
    x = b.input("x", "FP32", [2, 6])
    for step in range(length):
        x = b.tanh(b.mul(x, random.uniform(1, 2, (2, 6)).astype(np.float32)))
        if step == length // 3:
            x = b.add(x, random.uniform(1, 2, (2, 6)).astype(np.float32))
        if step == length // 2:
            x = b.exp(x)
    b.output("y", x)
    return b.build(version)


def quantized(version="1.0"):
    random, b = np.random.default_rng(0), Builder()
    x = b.input("x", "INT8", [1, 17, 17, 5])
    weights = random.integers(-99, 99, (12, 3, 3, 5), np.int8)
    x = b.conv2d(x, weights, random.integers(-99, 99, 12, np.int32), stride=2, input_zp=-7)
    x = b.rescale(x, "INT8", random.integers(2**29, 2**30, 12), [38] * 12, output_zp=5)
    x = b.table(x, random.integers(-99, 99, 256, np.int8))
    b.output("y", b.slice(b.reshape(x, [64, 12]), [3, 2], [40, 9]))
    return b.build(version)
