"""Habits of the source that no linter knows of."""

import ast
import re
from collections import defaultdict

from tests.samples import ROOT

SOURCES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text("utf-8"))
    for folder in ("tosa_schema", "migrations")
    for path in (ROOT / folder).rglob("*.py")
}


def nodes(kind):
    return [(p, n) for p, tree in SOURCES.items() for n in ast.walk(tree) if isinstance(n, kind)]


def names_a_version(node):
    items = getattr(node, "elts", [node])
    texts = [str(i.value) for i in items if isinstance(getattr(i, "value", None), str)]
    return any(re.fullmatch(r"[01]\.\d+", text) for text in texts)


def test_nothing_compares_with_the_name_of_a_version():
    """Such a comparison is silently wrong for the next version. Use a trait, or `between`."""
    found = [
        f"{path}:{node.lineno}"
        for path, node in nodes(ast.Compare)
        if any(map(names_a_version, [node.left, *node.comparators]))
    ]
    assert found == []


def test_a_class_name_has_one_meaning():
    """The models repeat their tables for each version, and both `Value`s are promised."""
    homes = defaultdict(list)
    for path, node in nodes(ast.ClassDef):
        if "/models/" not in path and node.name != "Value" and not node.name.startswith("_"):
            homes[node.name].append(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
