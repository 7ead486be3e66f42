"""Valid graphs with opened sizes and ranks, variables and shuffled operators, and their check.

A long run: python -m tools.search_loosening COUNT
"""

import random
import sys
import warnings
from collections import Counter

import numpy as np

import tosa_schema as ts
from tests.migrations.cases import REWRITES
from tests.migrations.tangles import tangle
from tests.sketch import sketch
from tosa_schema.compare.margin import clear_difference
from tosa_schema.executor.sampling import random_inputs
from tosa_schema.ir import Value
from tosa_schema.spec.versions import between, traits
from tosa_schema.validator.unknown_sizes import is_dynamic

_RETYPED = ("INT8", "INT16", "UINT8", "UINT16")
_RUN_ERRORS = (ts.UnpredictableError, ts.InputError, ts.InvalidGraphError, ts.LimitError)


def _blocks(fields):
    return fields.get("blocks") or [b for region in fields["regions"] for b in region["blocks"]]


def _computed(block):
    """The inputs and results of a block that are neither constants nor shapes."""
    made = [op for op in block["operators"] if op["op"] not in ("CONST", "CONST_SHAPE")]
    names = {*block["inputs"], *(name for op in made for name in op["outputs"])}
    tensors = [t for t in block["tensors"] if t["name"] in names]
    return [t for t in tensors if t["type"] != "SHAPE" and not t["data"]]


def _open_sizes(block, version, rng, odds):
    for tensor in _computed(block):
        if between(version, since="0.80") and rng.random() < odds / 3:
            tensor.update(is_unranked=True, shape=rng.choice(((), tensor["shape"])))
        else:
            tensor["shape"] = [-1 if rng.random() < odds else size for size in tensor["shape"]]


def _add_variable(block, version, rng):
    """Make a result a variable, and overwrite it with zeros somewhere."""
    results = [t for t in _computed(block) if t["name"] not in block["inputs"]]
    if not (results := [t for t in results if not t["variable"] and -1 not in t["shape"]]):
        return
    tensor = rng.choice(results)
    name, zeros = tensor["name"], f"{tensor['name']}/zeros"
    size = Value(name, tensor["type"], tuple(tensor["shape"]), b"", version).bytes_needed()
    block["tensors"] = [*block["tensors"], {**tensor, "name": zeros, "data": bytes(size)}]
    tensor.update(variable=True, data=bytes(size))
    for kind, inputs, output, latest in (
        ("IDENTITY", [zeros], name, len(block["operators"])),
        ("CONST", [], zeros, 0),
    ):
        op = {"op": kind, "inputs": inputs, "outputs": [output]}
        if traits(version).own_tables:
            op.update(attribute_type=f"{kind.title()}Attribute", attribute={})
        block["operators"].insert(rng.randint(0, latest), op)


def _move_operators(block, rng):
    operators = block["operators"]
    for _ in range(rng.randint(1, 3) if operators else 0):
        moved = operators.pop(rng.randrange(len(operators)))
        operators.insert(rng.randint(0, len(operators)), moved)


def loosened(graph, rng):
    fields, version = graph.model_dump(), graph.VERSION
    odds = rng.choice((0, 0.2, 0.5, 1))
    for block in _blocks(fields):
        block["operators"] = list(block["operators"] or ())
        block["inputs"], block["tensors"] = block["inputs"] or (), block["tensors"] or ()
        for _ in range(rng.choice((0, 0, 1, 2)) if between(version, since="0.80") else 0):
            _add_variable(block, version, rng)
        if rng.random() < 0.4:
            _move_operators(block, rng)
        _open_sizes(block, version, rng, odds)
    return type(graph).model_validate(fields)


def _results(graph, arrays):
    """The outputs and variables of two runs in a row. An input may have changed its sign."""
    types = {value.name: value.type for value in ts.normalize(graph).inputs}
    arrays = {
        name: array.view(types[name].lower()) if types[name] in _RETYPED else array
        for name, array in arrays.items()
    }
    state = {}
    return [ts.run(graph, arrays, state=state) | state for _ in range(2)]


def _differ(found, expected, types):
    for ours, theirs in zip(found, expected, strict=True):
        for name, array in theirs.items():
            if name not in ours:
                return f"{name} is missing"
            seen = ours[name].view(array.dtype) if array.dtype.kind in "iu" else ours[name]
            if text := clear_difference(seen, array, types.get(name, "FP32")):
                return f"{name}: {text}"
    return None


def outcomes(graph, arrays, rng):
    """For a loose form of the graph, by target: "equal", "refused", or what went wrong."""
    loose = loosened(graph, rng)
    if not (is_dynamic(ts.normalize(loose)) or ts.validate(loose).ok):
        return {}  # a -1 that no input explains is a fault
    try:
        expected = _results(loose, arrays)
    except _RUN_ERRORS:
        return {}
    blocks = ts.normalize(loose).blocks
    types = {v.variable or v.name: v.type for b in reversed(blocks) for v in b.values.values()}
    found = {}
    for target in rng.sample([version for version in ts.VERSIONS if version != graph.VERSION], 4):
        try:
            migrated = ts.migrate(loose, target, verify=False)
        except ts.MigrationError as error:
            blamed = [one for one in error.obstacles if "could not show" in one.versions]
            found[target] = f"called faulty: {blamed[0]}" if blamed else "refused"
            continue
        try:
            found[target] = _differ(_results(migrated, arrays), expected, types) or "equal"
        except _RUN_ERRORS as error:
            found[target] = f"no longer runs: {error}"
    return found


def among_rewrites(rng):
    case = rng.choice(list(REWRITES.values()))
    graph = sketch(case.source, case.text)
    if rng.random() < 0.4:
        graph = ts.migrate(graph, case.target, verify=False)
    return outcomes(graph, random_inputs(graph, seed=0), rng)


def among_tangles(rng):
    graph = tangle(rng.choice(("0.80", "0.90")), rng)
    return outcomes(graph, random_inputs(graph, seed=0) | {"n": np.int32(2)}, rng)


def wrong(found):
    return {target: text for target, text in found.items() if text not in ("equal", "refused")}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    counts = Counter()
    for seed in range(int(sys.argv[1])):
        for search in (among_rewrites, among_tangles)[: 1 if seed % 5 else 2]:
            found = search(random.Random(seed))
            counts.update("wrong" if t in wrong(found) else text for t, text in found.items())
            for target, text in wrong(found).items():
                print(search.__name__, seed, target, text)
    print(dict(counts))
