"""Which version a file has: by its stamp, or by its structure where it has none."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from tosa_schema.codec.faults import Fault
from tosa_schema.codec.layout import Fields
from tosa_schema.spec.stamps import Stamp, parse_version, release_stamp
from tosa_schema.spec.versions import VERSIONS

_ACCUMULATING = {
    "AVG_POOL2D", "CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D", "FULLY_CONNECTED",
    "MATMUL",
}  # fmt: skip
NAME_THE_VERSION = "name the version with --from, or version= in Python"


class Reader(Protocol):
    def stamp_fields(self) -> Fields: ...
    def is_flat(self) -> bool: ...
    def fields(self, version: str) -> Fields: ...


class Detected(NamedTuple):
    version: str
    stamp: Stamp
    fields: Fields
    evidence: str
    """How the version is known, for people."""
    stamped: bool = False


def detect(reader: Reader, given: str | None) -> Detected:
    """Read all fields under the version that is given, stamped or evident."""
    stamp = _stamp(reader.stamp_fields())
    if given is not None:
        version, chosen = parse_version(given)
        own = stamp if stamp and stamp.version == version else release_stamp(version)
        return Detected(version, chosen or own, reader.fields(version), "as given")
    if stamp is None:
        version, fields, sign = _flat(reader) if reader.is_flat() else _with_regions(reader)
        return Detected(version, release_stamp(version), fields, f"no stamp; {sign}")
    if stamp.version is None:
        raise Fault(f"the stamp {stamp} {_why_unsupported(stamp)}", "version")
    try:
        fields = reader.fields(stamp.version)
    except Fault as fault:
        if stamp.version != "1.0" or not stamp.draft:
            raise
        raise Fault(
            f"{fault} (files stamped {stamp} may also have one of the two earlier draft layouts "
            "of 1.0, which are not supported)"
        ) from None
    return Detected(stamp.version, stamp, fields, f"stamped {stamp}", stamped=True)


def _stamp(stored: Fields) -> Stamp | None:
    # Writers leave out defaults. Up to 0.60 those are the version itself, so nothing is stored.
    if "minor" not in stored and stored.get("major", 0) == 0:
        return None
    major, minor = stored.get("major", 0), stored.get("minor", 0)
    draft_by_default = (major, minor) not in ((0, 50), (0, 60))
    return Stamp(major, minor, stored.get("patch", 0), stored.get("draft", draft_by_default))


def _why_unsupported(stamp: Stamp) -> str:
    if stamp[:2] < (0, 41):
        return f"is older than {VERSIONS[0]}, the oldest supported version"
    if stamp[:2] > (1, 0):
        return f"is newer than {VERSIONS[-1]}, the newest supported version"
    return (
        "belongs to drafts between releases, whose layout kept changing; supported are "
        f"{', '.join(VERSIONS)}. If the file has the layout of one of them, {NAME_THE_VERSION}"
    )


def children(table: Fields, name: str) -> list[Fields]:
    return table.get(name) or []


def _operators(blocks: list[Fields]) -> Iterator[tuple[Fields, Fields]]:
    """Each operator with its attribute table, which may be empty."""
    for block in blocks:
        for operator in children(block, "operators"):
            yield operator, operator.get("attribute") or {}


def _flat(reader: Reader) -> tuple[str, Fields, str]:
    try:
        fields = reader.fields("0.50")
    except Fault:
        try:
            return "0.41", reader.fields("0.41"), "flat blocks, and the type FLOAT"
        except Fault as fault:
            raise _unstamped(fault, "older than 0.41") from None
    for operator, attribute in _operators(children(fields, "blocks")):
        if operator.get("op") in _ACCUMULATING and "accum_dtype" not in attribute:
            return "0.41", reader.fields("0.41"), "flat blocks, and no accum_dtype"
    return "0.50", fields, "flat blocks, which 0.41 and 0.50 write alike, so the newer is taken"


def _with_regions(reader: Reader) -> tuple[str, Fields, str]:
    try:
        fields = reader.fields("0.60")  # the layout of 0.70 too
    except Fault as fault:
        raise _unstamped(fault, "from a 0.51 draft, or a later one that lost its stamp") from None
    regions = children(fields, "regions")
    region_names = {region.get("name") for region in regions}
    sign = None
    for region in regions:
        block_names = {block.get("name") for block in children(region, "blocks")}
        for _, attribute in _operators(children(region, "blocks")):
            branches = {name for key, name in attribute.items() if key.endswith("_branch")}
            if branches and branches <= region_names:
                if branches <= block_names and len(regions) > 1:
                    raise Fault(
                        "the file has no stamp, and its branches are both blocks, which 0.60 runs, "
                        f"and regions, which 0.70 runs; {NAME_THE_VERSION}"
                    )
                sign = "branches kept as regions"
            if -1 in (attribute.get("new_shape") or ()):
                sign = "a RESHAPE with -1"
    if sign:
        return "0.70", fields, f"{sign}, as in early 0.70 drafts"
    return "0.60", fields, "regions, and 0.60 is the last release that writes none"


def _unstamped(fault: Fault, origin: str) -> Fault:
    return Fault(f"{fault} (the file has no stamp; it may be {origin})")
