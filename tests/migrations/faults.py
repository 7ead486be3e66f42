"""Faults in how a graph hangs together, which a rewrite could remove along with a tensor."""

from pydantic import ValidationError

_TENSOR_EDITS = {
    "unranked": lambda t: t.update(is_unranked=True),
    "a variable": lambda t: t.update(variable=True),
    "another variable": lambda t: t.update(variable_name="v"),
    "no type": lambda t: t.update(type="UNKNOWN"),
    "INT16": lambda t: t.update(type="INT16"),
    "FP16": lambda t: t.update(type="FP16"),
    "a size of -1": lambda t: t.update(shape=(-1, *t["shape"][1:])),
    "a size of 0": lambda t: t.update(shape=(0, *t["shape"][1:])),
    "one more axis": lambda t: t.update(shape=(1, *t["shape"])),
    "rank 0": lambda t: t.update(shape=()),
    "short data": lambda t: t.update(data=(t["data"] or b"\1\1")[:-1]),
    "long data": lambda t: t.update(data=bytes(t["data"] or b"") + b"\1\2" * 12),
    "padding": lambda t: t.update(data=(d := bytes(t["data"] or b"")) + bytes(-len(d) % 8)),
    "odd data": lambda t: t.update(data=b"\x88" + (t["data"] or b"")[1:]),
}
_OPERATOR_EDITS = {
    "one more input": lambda op: op.update(inputs=op["inputs"] + (op["inputs"] or ("x",))[-1:]),
    "one input less": lambda op: op.update(inputs=op["inputs"][:-1]),
    "one more output": lambda op: op.update(outputs=op["outputs"] * 2),
    "no output": lambda op: op.update(outputs=()),
    "no table": lambda op: op.update(attribute_type="NONE", attribute=None),
    "another table": lambda op: op.update(attribute_type="NegateAttribute", attribute={}),
}
_BLOCK_EDITS = {
    "twice": lambda block, key, item: block[key].append(item),
    "gone": lambda block, key, item: block[key].remove(item),
    "an input": lambda block, key, item: block["inputs"].append(item["name"]),
    "an output": lambda block, key, item: block["outputs"].append(item["name"]),
}


def _blocks(fields):
    return fields.get("blocks") or [b for region in fields["regions"] for b in region["blocks"]]


def faults_of(graph):
    """Each way to spoil one tensor or operator: block, list, index and the name of the edit."""
    own = {
        "tensors": _TENSOR_EDITS,
        "shapes": dict.fromkeys(("short data", "long data")),
        "operators": _OPERATOR_EDITS,
    }
    return [
        (number, key, index, name)
        for number, block in enumerate(_blocks(graph.model_dump()))
        for key, edits in own.items()
        for index in range(len(block.get(key) or ()))
        for name in (*edits, *list(_BLOCK_EDITS)[: 2 if key == "operators" else None])
    ]


def spoil(graph, number, key, index, name):
    """The graph with that fault, or None if its version cannot hold it."""
    fields = graph.model_dump()
    block = _blocks(fields)[number]
    block.update({part: list(block[part]) for part in (key, "inputs", "outputs")})
    if name in _BLOCK_EDITS:
        _BLOCK_EDITS[name](block, key, block[key][index])
    else:
        (_TENSOR_EDITS | _OPERATOR_EDITS)[name](block[key][index])
    try:
        return type(graph).model_validate(fields)
    except ValidationError:
        return None
