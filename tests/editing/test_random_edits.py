"""Random edits are all found in the written file, which computes what a model of it does."""

import random

import numpy as np
import pytest

import tosa_schema as ts
from tosa_schema.builder import Builder


class Chain:
    """A chain of `clamp(value + weight, -limit, limit)` and negations, and an editor of it."""

    def __init__(self, version, rng):
        b, self.rng, self.names = Builder(), rng, ["x", "y"]
        value = b.clamp(b.add(b.input("x", "FP32", [2]), [1.0, 2.0]), -50, 50)
        b.output(
            "y",
            b.cond_if(True, lambda v: b.clamp(b.add(v, [3.0, 4.0]), -50, 50), lambda v: v, [value])[
                0
            ],
        )
        self.editor = e = ts.Editor(b.build(version))
        self.steps = []
        for add, clamp, weight in zip(
            e.nodes("ADD"), e.nodes("CLAMP"), ([1, 2], [3, 4]), strict=True
        ):
            self.steps += [[add, weight], [clamp, 50]]

    def pick(self, op):
        return self.rng.choice([step for step in self.steps if step[0].op == op] or [None])

    def numbers(self):
        return [self.rng.randint(-9, 9) for _ in range(2)]

    def rename(self):
        side = self.rng.randrange(2)
        old, self.names[side] = self.names[side], f"name{self.rng.getrandbits(32)}"
        self.editor.rename(self.editor.value(old), self.names[side])

    def set_weight(self):
        if step := self.pick("ADD"):
            step[1] = self.numbers()
            self.editor.set_constant(step[0].inputs[1], step[1])

    def set_limit(self):
        if step := self.pick("CLAMP"):
            step[1] = self.rng.randint(5, 30)
            self.editor.set_parameter(step[0], "min_val", -step[1])
            self.editor.set_parameter(step[0], "max_val", step[1])

    def insert(self):
        index, weight = self.rng.randrange(len(self.steps)), self.numbers()
        (old,) = self.steps[index][0].outputs
        new = self.editor.add(old, weight) if weight[0] % 2 else self.editor.negate(old)
        self.editor.replace(old, new)
        self.steps.insert(index + 1, [new.producer, weight])

    def remove(self):
        if step := self.pick(self.rng.choice(["ADD", "NEGATE"])):
            self.editor.remove(step[0])
            self.steps.remove(step)

    def expected(self, x):
        for node, given in self.steps:
            if node.op == "CLAMP":
                x = np.clip(x, -given, given)
            else:
                x = x + given if node.op == "ADD" else -x
        return x.tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("version", ts.VERSIONS)
def test_each_edit_is_written(version, seed):
    rng = random.Random(f"{version} {seed}")
    chain = Chain(version, rng)
    for _ in range(15):
        rng.choice([chain.rename, chain.set_weight, chain.set_limit, chain.insert, chain.remove])()
        written = ts.loads(ts.dumps(chain.editor.build()))
        assert ts.version_of(written) == version
        found = ts.Editor(written)
        for op in ("ADD", "NEGATE", "CLAMP"):
            assert len(found.nodes(op)) == sum(node.op == op for node, _ in chain.steps)
        limits = sorted(node.parameters["max_val"] for node in found.nodes("CLAMP"))
        assert limits == sorted(given for node, given in chain.steps if node.op == "CLAMP")
        x = np.array(chain.numbers(), np.float32)
        assert ts.run(written, {chain.names[0]: x})[chain.names[1]].tolist() == chain.expected(x)
