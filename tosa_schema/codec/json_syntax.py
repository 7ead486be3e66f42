"""JSON as flatc prints it and people edit it, parsed at the speed of C.

`json5` takes minutes over a dump with weights, and knows neither `inf` nor bare enum names. So
one scan rewrites the few tokens that strict JSON lacks and lifts out the long byte vectors, and
the standard parser does the rest.

`json5` still decodes unusual strings, and a property test holds the two parsers equal.
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tosa_schema.codec.faults import FileFault, shown
from tosa_schema.codec.json_bytes import parse_byte_vector
from tosa_schema.models.numbers import FUNCTIONS, evaluate, parse_number
from tosa_schema.text import counted

SCHEMA_KEY = "$schema"
"""Tells an editor which JSON Schema to use. flatc passes over it."""

_GAP = r"(?:\s++|//[^\n\r]*+|/\*(?s:.*?)\*/)*+"
_BYTE_KEY = r"(?:data|implementation_attrs)"
_FUNCTION = rf"(?:{'|'.join(FUNCTIONS)})(?={_GAP}\()"
_CALL = rf"""(?:{_FUNCTION}{_GAP}\({_GAP})++(?:[\w.+-]++|"[^"\n]*+"|'[^'\n]*+')(?:{_GAP}\))++"""
_TOKEN = re.compile(
    rf"""
    (?: [ \t\r\n:{{}}\[\]]++                       # first, pass all that is strict already
      | (?:-?[1-9][0-9]{{0,63}}+|0)(?![\w.+-])
      | ,(?!{_GAP}[\]}}])
      | "(?!{_BYTE_KEY}")[^"\\\x00-\x1f]*+"
    )*+
    (?: (?P<vector>(?P<quote>["']?)(?P<key>{_BYTE_KEY})(?P=quote)\s*+:\s*+\[)
      | (?P<call>{_CALL})
      | (?P<word>[\w.+$-]++)
      | (?P<string>"(?:[^"\\\n]|\\(?s:.))*+"|'(?:[^'\\\n]|\\(?s:.))*+')
      | (?P<nothing>,|\s++|//[^\n\r]*+|/\*(?s:.*?)\*/|```\s*+\Z)
      | (?P<stray>(?s:.))
      | \Z
    )""",
    re.VERBOSE,
)
_LEADING_GAP = re.compile(_GAP)
_ROOT_KEY = r"(?:\$schema|version|blocks|regions|software_version|compatibility)"
_OPENING = re.compile(rf"""\{{\s*+(?:["']?{_ROOT_KEY}["']?\s*+:|/[/*])""")
_ESCAPE = r"((?:\\x[0-9a-fA-F]{2})+)|\\(?s:.)"
_UNCLOSED = {'"': "a string", "'": "a string", "/*": "a comment"}


class JsonDocument(NamedTuple):
    root: dict[str, Any]
    """Plain values; a long byte vector is `bytes`, and an infinity or NaN is its name."""
    warnings: tuple[str, ...]
    quoted_keys: bool
    one_line: bool


class NotTextError(FileFault):
    """The content is not in the encoding that it starts in."""


def decode_text(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        why = f"byte {error.start}, on line {line}, is not UTF-8 text"
        raise NotTextError(str(_neither(why))) from None


def _neither(why_not_json: str) -> FileFault:
    return FileFault(
        f"neither JSON ({why_not_json}) nor a TOSA binary of 0.41 or later "
        "(bytes 4 to 7 are not 'TOSA'), nor MLIR text"
    )


def parse_json(text: str) -> JsonDocument:
    start, skipped_lines = _find_opening(text)
    vectors: list[bytes] = []
    strict = "".join([piece for _, piece in _rewrite(text, start, vectors)])
    lifted = iter(vectors)
    try:
        root = json.loads(strict, object_pairs_hook=_object, parse_constant=lambda _: next(lifted))
    except json.JSONDecodeError as error:
        at = _source_position(text, start, error.pos)
        if not strict[error.pos :].strip():
            raise _fault_at(text, at, "the file ends in the middle of the graph") from None
        cause = error.msg.replace("Extra data", "There is more text after the closing brace")
        raise _fault_at(text, at, cause[0].lower() + cause[1:]) from None
    except RecursionError:
        raise FileFault("the brackets are nested far deeper than in any TOSA graph") from None
    quoted_keys = text[start + 1 : start + 200].lstrip().startswith('"')
    skipped = f"skipped {counted(skipped_lines, 'line')} above the opening brace"
    warnings = (skipped,) if skipped_lines else ()
    return JsonDocument(root, warnings, quoted_keys, one_line="\n" not in strict.strip())


class RepeatedKey(NamedTuple):
    """Stands for the values of a key that a table has twice, until its path is known."""


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table: dict[str, object] = {}
    for key, value in pairs:
        if table.get(key) is None:  # to flatc, a null is no value at all
            table[key] = value
        elif value is not None:
            table[key] = RepeatedKey()
    return table


def _find_opening(text: str) -> tuple[int, int]:
    gap = _LEADING_GAP.match(text)
    start = gap.end() if gap else 0
    if text.startswith("{", start):
        return start, 0
    if start == len(text):
        raise FileFault("the file is empty")
    if re.match(r"\[\s*[{\[\]]", text[start : start + 200]):
        raise FileFault("the file holds a JSON list, and a TOSA graph is one table in braces")
    if not (brace := _OPENING.search(text, start)):
        raise _neither("no graph opens")
    return brace.start(), max(1, text.count("\n", 0, brace.start()))


def _rewrite(text: str, at: int, vectors: list[bytes]) -> Iterator[tuple[int, str]]:
    """Strict JSON in pieces, each with the position in `text` that it comes from."""
    tried_until = 0
    while (match := _TOKEN.match(text, at)) and (kind := match.lastgroup):
        start, token = match.start(kind), match[kind]
        yield at, text[at:start]
        at = match.end()
        if kind == "word":
            yield start, _strict_word(token)
        elif kind == "call":
            yield start, _strict_word(_result_of(token, text, start))
        elif kind == "string":
            yield start, _strict_string(token, text, start)
        elif kind == "nothing":
            yield start, " "
        elif kind == "vector":
            vector = None
            if at > tried_until:
                tried_until = end if (end := text.find("]", at)) >= 0 else len(text)
                vector = parse_byte_vector(text, at, end) if end >= 0 else None
            if vector is None:
                yield start, f'"{match["key"]}":['
            else:
                vectors.append(vector)
                at = tried_until + 1
                # No other NaN reaches the parser, which asks `parse_constant` for its value.
                yield start, f'"{match["key"]}":NaN'
        elif unclosed := _UNCLOSED.get(token) or _UNCLOSED.get(text[start : start + 2]):
            raise _fault_at(text, start, f"{unclosed} opens here and is not closed")
        else:
            raise _fault_at(text, start, f"unexpected character {shown(token)}")
    yield at, text[at:]


def _strict_word(word: str) -> str:
    if word in ("true", "false", "null"):
        return word
    number = parse_number(word) if word[0] in "+-.0123456789" else None
    return repr(number) if number is not None and math.isfinite(number) else f'"{word}"'


def _result_of(call: str, text: str, at: int) -> str:
    """A float may be written as in `sin(rad(30))`."""
    *names, rest = re.sub(_GAP, "", call).split("(")
    number = parse_number(rest.rstrip(")").strip("\"'"))
    if number is None or rest.count(")") != len(names):
        raise _fault_at(text, at, f"{shown(call)} is not a function of a number")
    return repr(evaluate(names, number))


def _strict_string(token: str, text: str, at: int) -> str:
    try:
        token = re.sub(_ESCAPE, _decode_byte_escapes, token)
        try:
            return json.dumps(json.loads(token))
        except json.JSONDecodeError:
            import json5

            return json.dumps(json5.loads(token))
    except ValueError:
        raise _fault_at(text, at, "this string has an escape that is not valid") from None


def _decode_byte_escapes(match: re.Match[str]) -> str:
    """To flatc, `\\xHH` is a byte of UTF-8, not a character."""
    if not match[1]:
        return match[0]
    return json.dumps(bytes.fromhex(match[1].replace("\\x", "")).decode())[1:-1]


def _source_position(text: str, start: int, position: int) -> int:
    for source, piece in _rewrite(text, start, []):
        if position < len(piece):
            return source + position
        position -= len(piece)
    return len(text)


def _fault_at(text: str, at: int, cause: str) -> FileFault:
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    return FileFault(f"line {line}, column {column}: {cause}")
