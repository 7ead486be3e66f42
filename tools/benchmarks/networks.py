"""Graphs of realistic size, with arbitrary weights."""

import random

from tests.sketch import sketch

# MobileNetV2's stages: expansion, channels, repeats, stride.
STAGES = [
    (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2),
    (6, 320, 1, 1),
]  # fmt: skip


class _Network:
    def __init__(self, quantized):
        self.type, self.sum_type = ("INT8", "INT32") if quantized else ("FP32", "FP32")
        self.lines = [f"input x {self.type}[1,224,224,3]"]
        self.last, self.side, self.channels = "x", 224, 3
        self.rng = random.Random(0)

    def add(self, type, call):
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} {type}[1,{self.side},{self.side},{self.channels}] = {call}")
        self.last = name
        return name

    def rescale(self, source, type, shift, channels=1):
        multipliers = [self.rng.randrange(2**30, 2**31) for _ in range(channels)]
        vectors = f"multiplier={multipliers} shift={[shift] * channels}".replace(", ", ",")
        flags = f"scale32=True per_channel={channels > 1}"
        return self.add(type, f"RESCALE {source} | Rescale {vectors} {flags}")

    def convolve(self, channels, kernel=1, stride=1, depthwise=False, clamp=True):
        terms = kernel * kernel * (1 if depthwise else self.channels)
        shape = (
            f"{kernel},{kernel},{channels},1"
            if depthwise
            else f"{channels},{kernel},{kernel},{self.channels}"
        )
        scale = 1 if self.type == "INT8" else 1 / (64 * terms**0.5)
        values = " ".join(str(self.rng.randint(-127, 127) * scale) for _ in range(1009))
        weights, bias = f"w{len(self.lines)}", f"b{len(self.lines)}"
        self.lines.append(f"const {weights} {self.type}[{shape}] {values}")
        self.lines.append(f"const {bias} {self.sum_type}[{channels}] 1 -1 2")
        self.side, self.channels = self.side // stride, channels
        before, after = (kernel - stride) // 2, kernel // 2
        self.add(
            self.sum_type,
            f"{'DEPTHWISE_' * depthwise}CONV2D {self.last} {weights} {bias} | Conv dilation=[1,1] "
            f"pad=[{before},{after},{before},{after}] stride=[{stride},{stride}] "
            f"input_zp={-3 * (self.type == 'INT8')}",
        )
        if self.type == "INT8":
            self.rescale(self.last, "INT8", 37 + terms.bit_length() // 2, channels)
        if clamp:
            self.add(self.type, f"CLAMP {self.last} | Clamp max_int=127 max_fp=FP32(6)")

    def add_residual(self, other):
        if self.type == "FP32":
            self.add("FP32", f"ADD {self.last} {other}")
        else:
            wide = [self.rescale(name, "INT32", 20) for name in (self.last, other)]
            self.rescale(self.add("INT32", "ADD {} {}".format(*wide)), "INT8", 42)


def mobilenet(quantized):
    """The layers of MobileNetV2 at 224x224, in 0.80."""
    net = _Network(quantized)
    net.convolve(32, kernel=3, stride=2)
    for expansion, channels, repeats, stride in STAGES:
        for repeat in range(repeats):
            start = net.last
            if expansion > 1:
                net.convolve(net.channels * expansion)
            net.convolve(net.channels, kernel=3, stride=1 if repeat else stride, depthwise=True)
            net.convolve(channels, clamp=False)
            if repeat:
                net.add_residual(start)
    net.convolve(1280)
    net.side = 1
    pool = f"kernel=[7,7] stride=[1,1] pad=[0,0,0,0] accum_dtype={net.sum_type}"
    net.add(net.type, f"AVG_POOL2D {net.last} | Pool {pool}")
    net.convolve(1000, clamp=False)
    return sketch("0.80", "\n".join([*net.lines, f"output {net.last}"]))


def wide_layer(weights):
    """One 0.80 convolution with about this many int8 weights."""
    net = _Network(quantized=True)
    net.lines, net.side, net.channels = ["input x INT8[1,1,1,4096]"], 1, 4096
    net.convolve(weights // 4096)
    return sketch("0.80", "\n".join([*net.lines, f"output {net.last}"]))


def chain(length):
    """A 0.41 chain of operators, each of which gains two operands in 1.0."""
    lines = [f"t{i + 1} INT8[4] = NEGATE t{i} | Negate input1_zp=1" for i in range(length)]
    return sketch("0.41", "\n".join(["input t0 INT8[4]", *lines, f"output t{length}"]))
