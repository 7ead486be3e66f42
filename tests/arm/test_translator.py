"""What is written for LLVM 24, as Arm's `tosa-translate` reads it."""

import tosa_schema as ts
from tests.arm.translated import translate
from tests.drawn import sample
from tosa_schema.strategies import graphs


def test_the_translator_gives_back_the_same_operators(arm):
    for graph in sample(graphs(version="1.0", ops=["CONV2D", "RESCALE", "PAD", "RESIZE"]), 6):
        back = ts.load(translate(arm, graph))
        # It names the inputs and outputs by their positions.
        assert [d for d in ts.diff(graph, back) if "Tosa" not in d.message] == []
