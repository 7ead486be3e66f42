"""Small faults to plant in the source, and the import hook that plants them.

A mutant has one change: the counterpart of an operator, or of `all`, `any`, `min` or `max`; a
number that is one more; the other truth value; or a negation or a statement that is left out.
"""

import ast
import copy
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from typing import NamedTuple

_OPERATORS = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.FloorDiv,
    ast.FloorDiv: ast.Mult,
    ast.Div: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
_FUNCTIONS = {"all": "any", "any": "all", "min": "max", "max": "min"}
_NOT_RUN = ("annotation", "returns", "pattern")
_SWITCH = "_is_planted_"


class Mutant(NamedTuple):
    name: str
    """Follows from the text of the line, so it outlasts edits elsewhere in the file."""
    path: Path
    line: int
    column: int
    change: str


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _changed(node: ast.AST) -> Iterator[ast.AST]:
    """What a node might have been by mistake. Faults that any run would meet are left out."""
    match node:
        case ast.Compare(ops=ops):
            for at, op in enumerate(ops):
                yield _with(node, ops=[*ops[:at], _OPERATORS[type(op)](), *ops[at + 1 :]])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in _OPERATORS:
            yield _with(node, op=_OPERATORS[type(op)]())
        case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.Invert()):
            yield node.operand
        case ast.Constant(value=int() | float() as value):
            yield ast.Constant(not value if isinstance(value, bool) else value + 1)
        case ast.Call(func=ast.Name(id=name)) if name in _FUNCTIONS:
            yield _with(node, func=ast.Name(_FUNCTIONS[name], ast.Load()))
        case ast.Call(func=ast.Attribute(attr=name)) if name in _FUNCTIONS:
            yield _with(node, func=_with(node.func, attr=_FUNCTIONS[name]))
        case (
            ast.Expr(value=ast.Call() | ast.Yield() | ast.YieldFrom())
            | ast.Assign(targets=[ast.Attribute() | ast.Subscript()])
            | ast.AugAssign()
            | ast.Raise()
            | ast.Continue()
            | ast.Break()
        ):
            yield ast.Pass()


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All that is worked out when the code runs: no annotations and no aliases of types."""
    if isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) == "TypeAlias":
        return
    yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in _NOT_RUN:
                yield from _nodes(child)


def _sites(path: Path) -> tuple[ast.Module, dict[str, tuple[ast.AST, ast.AST]]]:
    """A file's tree and, for the name of each mutant, a node and what takes its place."""
    text = path.read_text("utf-8")
    tree, lines, seen, sites = ast.parse(text), text.split("\n"), Counter(), {}
    for node in _nodes(tree):
        for other in _changed(node):
            place = (path.parts[-2:], lines[node.lineno - 1].strip())
            seen[place] += 1
            sites[sha256(repr((place, seen[place])).encode()).hexdigest()[:10]] = node, other
    return tree, sites


def _change(node: ast.AST, other: ast.AST) -> str:
    return f"{ast.unparse(node)}  ->  {ast.unparse(other)}"


def mutants_of(paths: Iterable[Path]) -> list[Mutant]:
    """Every mutant of these files, and of those in these folders."""
    files = {f.resolve() for p in paths for f in (p.rglob("*.py") if p.is_dir() else [p])}
    return [
        Mutant(name, file, node.lineno, node.col_offset + 1, _change(node, other))
        for file in sorted(files)
        for name, (node, other) in _sites(file)[1].items()
    ]


def draw(mutants: Iterable[Mutant], count: int, seed: int) -> list[Mutant]:
    """A uniform sample, which stays nearly the same when the source changes a little."""
    return sorted(mutants, key=lambda m: sha256(f"{seed} {m.name}".encode()).digest())[:count]


def _switch(name: str) -> ast.expr:
    return ast.Call(ast.Name(_SWITCH, ast.Load()), [ast.Constant(name)], [])


class _Switches(ast.NodeTransformer):
    def __init__(self, path: Path, sites: dict[str, tuple[ast.AST, ast.AST]]) -> None:
        self.path = path
        self.others: dict[ast.AST, dict[str, ast.AST]] = {}
        for name, (node, other) in sites.items():
            self.others.setdefault(node, {})[name] = copy.deepcopy(other)

    def visit(self, node: ast.AST) -> ast.AST:
        result = self.generic_visit(node)
        if isinstance(node, ast.FunctionDef):
            start = ast.get_docstring(node) is not None
            node.body.insert(start, ast.Expr(_switch(str(self.path))))
        for name, other in self.others.get(node, {}).items():
            test, is_statement = _switch(name), isinstance(node, ast.stmt)
            result = (
                ast.If(test, [other], [result]) if is_statement else ast.IfExp(test, other, result)
            )
            ast.copy_location(result, node)
        return result


def plant(mutants: Iterable[Mutant], is_on: Callable[[str], bool]) -> None:
    """From now on, modules are imported with these mutants, each behind a call of `is_on`.

    Their functions also call it with the path of their file, to tell that they run.
    """
    names, paths = {m.name for m in mutants}, {m.path for m in mutants}

    class Loader(SourceFileLoader):
        def exec_module(self, module):
            tree, sites = _sites(path := Path(self.path).resolve())
            tree = _Switches(path, {n: sites[n] for n in sites if n in names}).visit(tree)
            vars(module)[_SWITCH] = is_on
            exec(compile(ast.fix_missing_locations(tree), self.path, "exec"), vars(module))

    class Finder(PathFinder):
        @classmethod
        def find_spec(cls, fullname, path=None, target=None):
            spec = super().find_spec(fullname, path, target)
            if not (spec and spec.has_location and Path(spec.origin).resolve() in paths):
                return None
            spec.loader = Loader(fullname, spec.origin)
            return spec

    sys.meta_path.insert(0, Finder)
