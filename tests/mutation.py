"""Seeded damage: to the bytes of a file, and to the fields of a graph."""

import json

import tosa_schema as ts
from tosa_schema.codec.layout import fields_of

_INTEGERS = (0, 1, 1, 2, 3, 4, -1, -2, 127, 128, 255, 256, -128, 32767, 32768, 2**31 - 1, -(2**31))
_WORDS = (b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\x04\0\0\0", b"\0\0\0\x80")
_TOKENS = (b"[", b"]", b"{", b"}", b",", b'"', b"-", b"null", b"/*", b"1e999", b"\\", b"9" * 30)
_MLIR_TOKENS = (
    *_TOKENS,
    b"<",
    b">",
    b"(",
    b")",
    b"%0",
    b"?x",
    b"0x",
    b":",
    b"//",
    b"@main",
    b"#a",
    b"\n",
)


def damage(content, rng):
    """A copy of a file with a few bytes changed, inserted, copied or lost."""
    data = bytearray(content)
    is_mlir = data.startswith((b"//", b"module", b"func", b'"builtin', b"#"))
    is_text = is_mlir or data[:1] == b"{"
    # A program's own tables come first, and are small beside its partitions.
    reach = 400 if data[4:8] == b"ET12" and rng.random() < 0.7 else len(data)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, other = rng.randrange(min(reach, len(data)) or 1), rng.randrange(len(data) or 1)
        match rng.randrange(12):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.choice((1, 4, 40))]
            case 2:
                data[at : at + 8] = data[other : other + 8]
            case 3 | 4 if is_text:
                data[at:at] = rng.choice(_MLIR_TOKENS if is_mlir else _TOKENS)
            case 3 | 4:
                data[at & ~3 : (at & ~3) + 4] = rng.choice(_WORDS)
            case 5:
                data[at : at + 1] = rng.randbytes(1)
            case _ if is_text:
                digits = (i for i in range(at, len(data)) if data[i : i + 1].isdigit())
                at = next(digits, at)
                data[at : at + 1] = str(rng.choice(_INTEGERS)).encode()
            case _:
                data[at & ~3 : (at & ~3) + 1] = bytes([rng.randrange(16)])
    return bytes(data)


def mutate(graph, rng):
    """A graph that loads and differs from this one in one field, and what was done to it."""
    while True:
        document = json.loads(ts.dumps(graph, "json"))
        places = [place for place in _places(graph, document) if not place[1].key.startswith("_")]
        table, field = rng.choice(places)
        old = table.get(field.key)
        table[field.key] = _other(old, field, rng, places)
        if field.kind == "tag":
            table.pop("attribute", None)
            if rng.random() < 0.5 and table[field.key] != "NONE":
                table["attribute"] = {}
        try:
            return ts.loads(json.dumps(document)), f"{field.key}: {old} -> {table[field.key]}"[:200]
        except ts.ReadError:
            continue


def _places(model, table):
    for field in fields_of(type(model)):
        value = getattr(model, field.name)
        if field.name != "version":
            yield table, field
        if field.tables and value is not None:
            pairs = (value, table[field.key]) if field.repeated else ([value], [table[field.key]])
            for child, child_table in zip(*pairs, strict=True):
                yield from _places(child, child_table)


def _other(old, field, rng, places):
    if field.repeated or field.kind == "bytes":
        items = list(old or ())
        at = rng.randrange(len(items) or 1)
        match rng.randrange(6):
            case 0:
                return rng.choice((None, []))
            case 1:
                del items[at : at + 1]
            case 2:
                items[at:at] = items[at : at + 1] or [_item(field, rng, places)]
            case 3:
                rng.shuffle(items)
            case _:
                items[at : at + 1] = [_item(field, rng, places)]
        return items
    return not old if field.kind == "bool" else _item(field, rng, places)


def _item(field, rng, places):
    if field.values:
        return rng.choice(field.values)
    if field.kind == "text":
        names = [table.get("name") for table, other in places if other.key == "name"]
        return rng.choice([*names, "nowhere", ""])
    if field.kind == "float":
        return rng.choice((0.0, -1.5, 1e30, "inf", "-inf", "nan"))
    return {} if field.tables else rng.choice(_INTEGERS)
