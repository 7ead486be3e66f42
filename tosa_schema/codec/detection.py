"""Which version a file has: by its stamp, or by its structure where it has none.

Without a stamp, the signs are these. A block is a list of operators; from 0.60, regions group them.

- No regions, and a convolution, FULLY_CONNECTED, MATMUL or AVG_POOL2D lacks `accum_dtype`: 0.41.
- No regions otherwise: 0.50. A 0.41 file has the same bytes and meaning.
- Regions, and attribute tables of 0.50: 0.60, from a 0.51 draft. It is refused if an `accum_dtype`
  is not the output's type.
- Branches that are regions, or a RESHAPE with -1: 0.70, whose first drafts store no stamp.
- A branch name that is both a block and a region: refused, since 0.60 and 0.70 differ there.
- Regions otherwise: 0.60.
"""

from functools import partial
from typing import NamedTuple, Protocol

from tosa_schema.codec.draft_0_51 import read_draft
from tosa_schema.codec.faults import NAME_THE_VERSION, FileFault
from tosa_schema.codec.layout import Fields
from tosa_schema.codec.walking import blocks_of, items_of
from tosa_schema.models import Graph
from tosa_schema.models.writer import SIGNATURE
from tosa_schema.spec.stamps import BORROWED_STAMPS, Stamp, parse_version, release_stamp
from tosa_schema.spec.versions import NEWEST, OLDEST, VERSIONS

_ACCUMULATING = {
    "AVG_POOL2D", "CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D", "FULLY_CONNECTED",
    "MATMUL",
}  # fmt: skip
_DRAFT_0_51 = (0, 51)
_FIRST_WITH_REGIONS = "0.60"


class Reader(Protocol):
    numbers_enums: bool
    """Whether the format gives the values of enums by number, and not by name."""

    def stamp_fields(self) -> Fields: ...
    def is_flat(self) -> bool: ...
    def writer(self) -> str | None:
        """The `_modifier` of the software that wrote the file; None if it names none."""

    def graph(self, version: str, stamp: Stamp, root: type[Graph] | None = None) -> Graph: ...


class Detected(NamedTuple):
    graph: Graph
    evidence: str
    """How the version is known, for people."""
    stamped: bool = False


def detect(reader: Reader, given: str | None) -> Detected:
    """Read the graph under the version that is given, stamped or evident."""
    stamp = _stamp(reader.stamp_fields())
    by_structure = stamp is None or stamp[:2] == _DRAFT_0_51
    if given is not None:
        version, chosen = parse_version(given)
        own = stamp if stamp and stamp.suits(version) else release_stamp(version)
        if by_structure and version == _FIRST_WITH_REGIONS:
            return Detected(_release_or_draft(reader, chosen or own)[0], "as given")
        return Detected(reader.graph(version, chosen or own), "as given")
    if stamp is None or by_structure:
        graph, sign = _flat(reader) if reader.is_flat() else _with_regions(reader)
        return Detected(graph, f"{f'stamped {stamp}' if stamp else 'no stamp'}; {sign}")
    if stamp.version is None:
        raise FileFault(f"the stamp {stamp} {_why_unsupported(stamp)}", "version")
    try:
        return Detected(_stamped(reader, stamp.version, stamp), f"stamped {stamp}", stamped=True)
    except FileFault as fault:
        if not may_be_early_draft(reader, stamp):
            raise
        raise FileFault(
            f"{fault} (files stamped {stamp} may also have one of the two earlier draft layouts "
            "of 1.0, which are not supported)"
        ) from None


def _stamped(reader: Reader, version: str, stamp: Stamp) -> Graph:
    """A stamp that writers also put on an earlier version means that one, if its tables will do."""
    if stamp not in BORROWED_STAMPS or reader.writer() == SIGNATURE:
        return reader.graph(version, stamp)
    try:
        return reader.graph(BORROWED_STAMPS[stamp], stamp)
    except FileFault:
        graph = reader.graph(version, stamp)
        if may_be_early_draft(reader, stamp) and reader.numbers_enums and not has_shapes(graph):
            raise  # the operator 76 of 1.1 was CONST_SHAPE in an early draft
        return graph


def has_shapes(graph: Graph) -> bool:
    """Whether a block has a vector of shapes, which the final layout of 1.0 added last of all."""
    return any(block.shapes is not None for _, block in blocks_of(graph))


def may_be_early_draft(reader: Reader, stamp: Stamp) -> bool:
    """Whether writers of other layouts used this stamp. None of them named itself."""
    return stamp.is_ambiguous and reader.writer() is None


def _stamp(stored: Fields) -> Stamp | None:
    # Writers leave out defaults. Up to 0.60 those are the version itself, so nothing is stored.
    if "minor" not in stored and stored.get("major", 0) == 0:
        return None
    stamp = Stamp(stored.get("major", 0), stored.get("minor", 0), stored.get("patch", 0), True)
    if stamp.version and not stamp.is_required:
        stamp = stamp._replace(draft=release_stamp(stamp.version).draft)
    return stamp._replace(draft=stored.get("draft", stamp.draft))


def _why_unsupported(stamp: Stamp) -> str:
    if stamp[:2] < release_stamp(OLDEST)[:2]:
        return f"is older than {OLDEST}, the oldest supported version"
    if stamp[:2] >= (newest := release_stamp(NEWEST))[:2]:
        return (
            f"is newer than {newest}, the newest that is supported. If the file has that layout, "
            f"{NAME_THE_VERSION}"
        )
    return (
        "belongs to drafts between releases, whose layout kept changing; supported are "
        f"{', '.join(VERSIONS)}. If the file has the layout of one of them, {NAME_THE_VERSION}"
    )


def _as(reader: Reader, version: str) -> Graph:
    return reader.graph(version, release_stamp(version))


def _flat(reader: Reader) -> tuple[Graph, str]:
    try:
        graph = _as(reader, "0.50")
    except FileFault:
        try:
            return _as(reader, "0.41"), "flat blocks, and the type FLOAT"
        except FileFault as fault:
            raise _unstamped(fault, "older than 0.41") from None
    for _, operator in items_of(graph, "operators"):
        stored = operator.attribute.model_fields_set if operator.attribute else ()
        if operator.op in _ACCUMULATING and "accum_dtype" not in stored:
            return _as(reader, "0.41"), "flat blocks, and no accum_dtype"
    return graph, "flat blocks, which 0.41 and 0.50 write alike, so the newer is taken"


def _release_or_draft(reader: Reader, stamp: Stamp) -> tuple[Graph, bool]:
    """A graph of 0.60, and whether the file has the layout of a 0.51 draft."""
    read = partial(reader.graph, _FIRST_WITH_REGIONS, stamp)
    try:
        return read(), False
    except FileFault:
        if (graph := read_draft(read)) is None:
            raise
        return graph, True


def _with_regions(reader: Reader) -> tuple[Graph, str]:
    try:
        # 0.70 has the same layout.
        graph, is_draft = _release_or_draft(reader, release_stamp(_FIRST_WITH_REGIONS))
    except FileFault as fault:
        raise _unstamped(fault, "from a draft, or a later version that lost its stamp") from None
    if is_draft:
        return graph, "regions with attribute tables of 0.50, as in 0.51 drafts"
    regions = vars(graph)["regions"] or ()
    region_names = {region.name for region in regions}
    sign = None
    for region in regions:
        block_names = {block.name for block in region.blocks or ()}
        for operator in (op for block in region.blocks or () for op in block.operators or ()):
            attribute = vars(operator.attribute) if operator.attribute else {}
            branches = {name for key, name in attribute.items() if key.endswith("_branch")} - {None}
            if branches and branches <= region_names:
                if branches <= block_names and len(regions) > 1:
                    raise FileFault(
                        "the file has no stamp, and its branches are both blocks, which 0.60 runs, "
                        f"and regions, which 0.70 runs; {NAME_THE_VERSION}"
                    )
                sign = "branches kept as regions"
            if -1 in (attribute.get("new_shape") or ()):
                sign = "a RESHAPE with -1"
    if sign:
        return _as(reader, "0.70"), f"{sign}, as in early 0.70 drafts"
    return graph, "regions, and 0.60 is the last release that writes none"


def _unstamped(fault: FileFault, origin: str) -> FileFault:
    return FileFault(f"{fault} (the file has no stamp; it may be {origin})")
