"""A graph as a module of variables and one function, `@main`."""

from collections.abc import Sequence

from tosa_schema.errors import LimitError, MigrationError, Obstacle
from tosa_schema.ir import NormalizedGraph, Value
from tosa_schema.limits import DEFAULT_LIMITS, Limits
from tosa_schema.mlir.spellings import Ref
from tosa_schema.mlir.syntax import quote
from tosa_schema.mlir.write.blocks import INDENT, BlockWriter, ModuleState
from tosa_schema.spec.releases import release_traits
from tosa_schema.text import counted
from tosa_schema.validator.unknown_sizes import variables_of


def module_text(graph: NormalizedGraph, release: int, limits: Limits = DEFAULT_LIMITS) -> str:
    """The generic form of a graph whose operators are whole and wired up, valid or not.

    Raises `MigrationError` with all that the release cannot hold.
    """
    assert graph.entry
    module = ModuleState(release, limits)
    top = BlockWriter(module, graph.entry, INDENT)
    for variable in variables_of(graph).values():
        top.declare(variable)
    body = BlockWriter(module, graph.entry, 2 * INDENT)
    arguments = body.take_arguments()
    try:
        results = body.write_operators()
    except RecursionError:
        raise LimitError("control flow is nested deeper than Python's stack allows") from None
    variables, operators = list(top.pieces()), list(body.pieces())
    if module.obstacles:
        raise refusal(release, list(module.obstacles))
    function = "func.func" if release_traits(release).func_dialect else "func"
    inputs = ", ".join(f"{ref.name}: {_named(ref, value)}" for value, ref in arguments.items())
    outputs = ", ".join(map(_named, results, graph.outputs))
    returned = ", ".join(ref.name for ref in results) + " : " + ", ".join(r.text for r in results)
    return "".join(
        [
            "module {",
            *variables,
            f"\n{INDENT}{function} @main({inputs})" + f" -> ({outputs})" * bool(results) + " {",
            *operators,
            f"\n{2 * INDENT}return" + f" {returned}" * bool(results),
            f"\n{INDENT}}}\n}}\n",
        ]
    )


def _named(ref: Ref, value: Value) -> str:
    return f"{ref.text} {{tosa.tensor_name = {quote(value.name)}}}"


def refusal(release: int, obstacles: Sequence[Obstacle]) -> MigrationError:
    """The error for a graph that a release cannot hold."""
    heading = f"cannot write MLIR for LLVM {release}: {counted(len(obstacles), 'obstacle')}"
    return MigrationError("\n  ".join([heading, *map(str, obstacles)]), obstacles)
