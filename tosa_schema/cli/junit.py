"""The report of `test --junit`. Its last line has a digest, by which a later run knows it."""

import hashlib
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tosa_schema.codec.suffixes import refuse_misleading_name
from tosa_schema.files.output import Output
from tosa_schema.suites.running import JudgedTest
from tosa_schema.text import printable

_DECLARATION = b"<?xml version='1.0' encoding='utf-8'?>\n"


def check_report(path: Path, force: bool) -> None:
    """Refuse before the tests are run."""
    if path.suffix.lower() != ".xml":
        refuse_misleading_name(path, "JUnit XML", "name it .xml")
    Output(path, force or _is_own(path)).check()


def write_report(path: Path, judged: list[JudgedTest], force: bool) -> None:
    body = _xml(judged)
    Output(path, force or _is_own(path)).write([body, _last_line(body)])


def _last_line(body: bytes) -> bytes:
    return f"<!-- tosa-schema, sha256 {hashlib.sha256(body).hexdigest()} -->\n".encode()


def _is_own(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(len(_DECLARATION)) != _DECLARATION:
            return False
        content = _DECLARATION + file.read()
    body = content[: -len(_last_line(b""))]
    return content == body + _last_line(body)


def _xml(judged: list[JudgedTest]) -> bytes:
    tally = Counter(one.status for one in judged)
    counts = {
        "tests": len(judged),
        "failures": tally["fail"],
        "errors": 0,
        "skipped": tally["skip"],
    }
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", {key: str(n) for key, n in counts.items()}, name="tosa")
    for one in judged:
        # XML has no form for control characters.
        path, reason = Path(printable(one.test)), "\n".join(map(printable, one.reason.split("\n")))
        case = SubElement(suite, "testcase", classname=str(path.parent), name=path.name or ".")
        if one.status != "pass":
            tag = "failure" if one.status == "fail" else "skipped"
            SubElement(case, tag, message=reason).text = reason
        elif reason:
            SubElement(case, "system-out").text = reason
    indent(root)
    xml: bytes = tostring(root, "utf-8")
    return _DECLARATION + xml + b"\n"
