"""Strings and names as MLIR spells them."""

import re

_BARE = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(r'[^ -~]|["\\]|(?<=/)/(?= -----)')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)", re.DOTALL)
_LETTERS = {b"n": b"\n", b"t": b"\t"}


def string_bytes(text: str) -> bytes:
    """Return the bytes of a string that `unquote` gave. They need not be UTF-8."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def quote(text: str | bytes) -> str:
    """Return a string literal in ASCII, on one line, which no tool takes for a split marker."""
    data = string_bytes(text) if isinstance(text, str) else text
    escaped = _NEEDS_ESCAPE.sub(
        lambda match: "\\\\" if match[0] == "\\" else f"\\{ord(match[0]):02X}",
        data.decode("latin-1"),
    )
    return f'"{escaped}"'


def unquote(literal: str) -> str:
    """Return the content of a string literal. Bytes that are not UTF-8 become surrogates."""
    if "\\" not in literal:
        return literal[1:-1]
    return _ESCAPE.sub(_unescaped, string_bytes(literal[1:-1])).decode("utf-8", "surrogateescape")


def _unescaped(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 16)]) if len(code) == 2 else _LETTERS.get(code, code)


def key_name(name: str) -> str:
    """Return the key of an attribute, quoted if it has to be."""
    return name if _BARE.fullmatch(name) else quote(name)


def symbol_name(name: str) -> str:
    """Return `@name`, quoted if it has to be."""
    return "@" + key_name(name)


def value_name(hint: str) -> str:
    """Return a legal `%name` that resembles `hint`. Different hints may give the same name."""
    name = re.sub(r"[^\w$.]", "_", hint.removeprefix("%"), flags=re.ASCII)
    return "%" + (name if name.isdigit() or _BARE.fullmatch(name) else "_" + name)
