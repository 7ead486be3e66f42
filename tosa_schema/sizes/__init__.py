"""Shape inference: from a graph and the shapes of its inputs to one with every size known."""
