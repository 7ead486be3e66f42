"""The library from several threads at once."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

from tests.samples import ROOT
from tests.test_conventions import SOURCES

FIRST_USES = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
import tosa_schema as ts

sys.setswitchinterval(1e-5)
start = threading.Barrier(len(ts.VERSIONS))

def work(version):
    graph = ts.load(f"tests/frozen/{version}.json")
    migrated = ts.loads(ts.dumps(ts.migrate(graph, "1.1")))
    return ts.dumps(migrated), ts.validate(migrated), ts.diff(graph, migrated)

def at_once(index):
    start.wait()
    getattr(ts, ("run", "verify", "validate", "normalize", "load", "dumps")[index % 6])
    return work(ts.VERSIONS[index])

with ThreadPoolExecutor(len(ts.VERSIONS)) as pool:
    results = list(pool.map(at_once, range(len(ts.VERSIONS))))
assert results == list(map(work, ts.VERSIONS))
"""


def test_threads_that_all_begin_at_once_get_what_one_thread_gets():
    done = subprocess.run(
        [sys.executable, "-c", FIRST_USES], cwd=ROOT, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr


def module_of(path):
    name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    return name if name.startswith("tosa_schema") else f"tosa_schema.{name}"


def test_no_imports_form_a_cycle():
    """Two threads can enter one from both ends. A module imports its package before all else."""
    trees = {module_of(path): tree for path, tree in SOURCES.items() if "/cli/" not in path}
    del trees["tosa_schema"]  # whoever uses the library imports that first
    imports = {}
    for module, tree in trees.items():
        names = {module.rpartition(".")[0]}
        for node in tree.body:
            if isinstance(node, ast.ImportFrom):
                names |= {node.module, *(f"{node.module}.{name.name}" for name in node.names)}
        imports[module] = names & trees.keys()
    assert set(TopologicalSorter(imports).static_order()) == trees.keys()
