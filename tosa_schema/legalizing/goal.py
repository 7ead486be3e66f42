"""What a step is told: the target, and where the graph falls short of it."""

from collections import defaultdict
from collections.abc import Iterable

from tosa_schema.ir import Node, NormalizedGraph, Value
from tosa_schema.limits import Limits
from tosa_schema.report import Diagnostic
from tosa_schema.spec.versions import traits
from tosa_schema.validator.choices import Choice
from tosa_schema.validator.target import level_limit


class Goal:
    """The target, with the errors that `validate` finds for it in the graph before a step."""

    def __init__(
        self, graph: NormalizedGraph, choice: Choice, errors: Iterable[Diagnostic], limits: Limits
    ) -> None:
        self.choice = choice
        self.version = choice.version or graph.version
        """The version of the result. The graph has another until it can be migrated."""
        self.limits = limits
        self._errors: dict[Node | Value | None, list[Diagnostic]] = defaultdict(list)
        blocks = {(block.region, block.name): block for block in graph.blocks}
        nodes = {(block, node.index): node for block in graph.blocks for node in block.nodes}
        for error in errors:
            at = error.location
            if block := blocks.get((at.region, at.block or "")):
                if at.operator_index is not None:
                    self._errors[nodes.get((block, at.operator_index))].append(error)
                if at.tensor is not None:
                    self._errors[block.values.get(at.tensor)].append(error)

    def codes(self, item: Node | Value) -> set[str]:
        """The codes of the errors that name this operator or tensor. A new one has none."""
        return {error.code for error in self._errors.get(item, ())}

    def has(self, name: str) -> bool:
        """Whether the target has a profile or extension, such as "PRO-FP" or "EXT-INT4"."""
        profiles, extensions = self.choice.profiles, self.choice.extensions
        is_old = not traits(self.version).extensions
        if name.startswith("PRO-"):
            return profiles is None or name in profiles or (is_old and name == "PRO-INT")
        return is_old or name in (extensions or ()) or (profiles is None and extensions is None)

    def limit(self, name: str) -> int | None:
        """A limit of the target's level, such as "MAX_RANK". None if it has no such limit."""
        return level_limit(name, self.choice.level, self.version)
