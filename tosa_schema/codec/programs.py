"""ExecuTorch programs (`.pte`), which hold a TOSA binary for each part that was delegated to TOSA.

A bundled program (`.bpte`) holds one of them beside test data. Of the two schemas, only the slots
that are named here are read.
"""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

from tosa_schema.codec.binary_reader import identifier_of, is_binary
from tosa_schema.codec.buffer import FlatBuffer
from tosa_schema.codec.faults import FileFault
from tosa_schema.errors import NoTosaError
from tosa_schema.limits import Limits
from tosa_schema.text import first_of, printable

_Item = TypeVar("_Item")

_IDENTIFIER = b"ET12"
_BUNDLE_IDENTIFIER, _BUNDLE_PROGRAM = b"BP08", 2
_ANY_IDENTIFIER = re.compile(rb"(?:ET|BP)\d\d")
_HEADER, _HEADER_AT, _SEGMENTS_START_AT = b"eh00", 8, 24
_PROGRAM_PLANS, _PROGRAM_INLINE_DATA, _PROGRAM_SEGMENTS = 1, 3, 4
_PLAN_NAME, _PLAN_DELEGATES = 0, 7
_DELEGATE_ID, _DELEGATE_DATA, _DELEGATE_SPECS = 0, 1, 2
_DATA_LOCATION, _DATA_INDEX = 0, 1
_SPEC_KEY, _SPEC_VALUE = 0, 1
_SEGMENT_OFFSET, _SEGMENT_SIZE = 0, 1
_INLINE_BYTES = 0
_INLINE, _IN_SEGMENT = 0, 1

_TOSA_BACKEND = "TOSABackend"
_COMPILED_TOSA = {
    "EthosUBackend": "Vela's output",
    "ArmBackend": "Vela's output",
    "VgfBackend": "the output of Arm's model converter",
}
_NAMES_SHOWN = 8


class Partition(NamedTuple):
    number: int
    """From 0, in the order of the program."""
    method: str
    """The method of the model that it belongs to, such as "forward"."""
    target: str
    """What it was compiled for, such as "TOSA-1.0+FP"; empty if the program does not say."""
    kind: Literal["partition", "function"] = "partition"
    """The functions of MLIR text are partitions too, with their names as `method`."""

    def __str__(self) -> str:
        if self.kind == "function":
            return f"function {self.number} (@{printable(self.method[:80])})"
        details = printable(", ".join(text[:80] for text in (self.method, self.target) if text))
        return f"partition {self.number} ({details})" if details else f"partition {self.number}"


def is_program(content: bytes | memoryview) -> bool:
    return _ANY_IDENTIFIER.fullmatch(identifier_of(content) or b"") is not None


def partitions_in(content: memoryview, limits: Limits) -> dict[Partition, memoryview]:
    """Each TOSA partition with its binary. Raises if there is none."""
    if content[4:8] == _BUNDLE_IDENTIFIER:
        content = _program_in(content)
    if (identifier := bytes(content[4:8])) != _IDENTIFIER:
        raise FileFault(
            f"this ExecuTorch program has the format {identifier.decode()}, and only "
            f"{_IDENTIFIER.decode()} is supported, alone or in a bundle of the format "
            f"{_BUNDLE_IDENTIFIER.decode()}"
        )
    try:
        delegates = _Program(content, limits).delegates()
    except FileFault as fault:
        raise FileFault(f"the ExecuTorch program cannot be read: {fault}") from None
    # Early releases of ExecuTorch gave TOSA and Vela's output one name, ArmBackend.
    found = [d for d in delegates if d.backend == _TOSA_BACKEND or is_binary(d.data)]
    if not found:
        raise NoTosaError(_why_no_tosa([delegate.backend for delegate in delegates]))
    return {Partition(n, d.method, d.target): d.data for n, d in enumerate(found)}


def _program_in(bundle: memoryview) -> memoryview:
    buffer = FlatBuffer(bundle)
    try:
        vector = buffer.child(buffer.root(), _BUNDLE_PROGRAM)
        if vector is None or not is_program(program := buffer.view(vector)):
            raise FileFault("it holds no program")
    except FileFault as fault:
        raise FileFault(f"the bundled ExecuTorch program cannot be read: {fault}") from None
    return program


def listing(partitions: tuple[Partition, ...]) -> str:
    return first_of(partitions, _NAMES_SHOWN)


def _why_no_tosa(backends: list[str]) -> str:
    names = list(dict.fromkeys(backends))[:_NAMES_SHOWN]
    held = " and ".join(
        f"{_COMPILED_TOSA.get(name, 'the output of another back end')} ({printable(name[:80])})"
        for name in names
    )
    if any(name in _COMPILED_TOSA for name in names):
        return (
            f"this ExecuTorch program holds no TOSA, only {held}. To keep the .tosa files that it "
            "was compiled from, export it again with dump_intermediate_artifacts_to(FOLDER) on the "
            "compile spec"
        )
    return (
        f"this ExecuTorch program holds no TOSA{f', only {held}' if held else ''}. To get TOSA, "
        "export the model with the TOSAPartitioner of ExecuTorch's Arm back end"
    )


class _Delegate(NamedTuple):
    method: str
    backend: str
    target: str
    data: memoryview


class _Program:
    def __init__(self, content: memoryview, limits: Limits) -> None:
        self._buffer = FlatBuffer(content)
        self._limits = limits
        self._tables = 0
        self._root = self._buffer.root()
        self._stores = {
            _INLINE: self._each(self._root, _PROGRAM_INLINE_DATA, "backend_delegate_data", int),
            _IN_SEGMENT: self._each(self._root, _PROGRAM_SEGMENTS, "segments", int),
        }

    def delegates(self) -> list[_Delegate]:
        plans = self._each(self._root, _PROGRAM_PLANS, "execution_plan", self._plan)
        return [delegate for plan in plans for delegate in plan]

    def _each(
        self, table: int, slot: int, key: str, read: Callable[[int], _Item]
    ) -> tuple[_Item, ...]:
        try:
            if (vector := self._buffer.child(table, slot)) is None:
                return ()
            self._tables += self._buffer.count(vector, 4)
            self._limits.check("tables", self._tables, "the number of tables in the file")
            return self._buffer.each(read, vector)
        except FileFault as fault:
            raise fault.inside(key) from None

    def _text(self, table: int, slot: int) -> str:
        at = self._buffer.child(table, slot)
        return "" if at is None else self._buffer.text(at)

    def _bytes(self, table: int, slot: int) -> memoryview:
        at = self._buffer.child(table, slot)
        return memoryview(b"") if at is None else self._buffer.view(at)

    def _plan(self, plan: int) -> tuple[_Delegate, ...]:
        method = self._text(plan, _PLAN_NAME)
        return self._each(plan, _PLAN_DELEGATES, "delegates", lambda at: self._delegate(method, at))

    def _delegate(self, method: str, delegate: int) -> _Delegate:
        specs = dict(self._each(delegate, _DELEGATE_SPECS, "compile_specs", self._spec))
        target = str(specs.get("tosa_spec", b""), errors="replace")
        return _Delegate(method, self._text(delegate, _DELEGATE_ID), target, self._data(delegate))

    def _spec(self, spec: int) -> tuple[str, memoryview]:
        return self._text(spec, _SPEC_KEY), self._bytes(spec, _SPEC_VALUE)

    def _data(self, delegate: int) -> memoryview:
        buffer = self._buffer
        if (reference := buffer.child(delegate, _DELEGATE_DATA)) is None:
            raise FileFault("the delegate has no data")
        location = buffer.scalar(reference, _DATA_LOCATION, "B")
        index = buffer.scalar(reference, _DATA_INDEX, "I")
        if index >= len(store := self._stores.get(location, ())):
            raise FileFault("the delegate refers to data that the program does not have")
        if location == _INLINE:
            return self._bytes(store[index], _INLINE_BYTES)
        if buffer.content[_HEADER_AT : _HEADER_AT + len(_HEADER)] != _HEADER:
            raise FileFault("no header says where the segments begin")
        start = buffer.number(_SEGMENTS_START_AT, "Q")
        start += buffer.scalar(store[index], _SEGMENT_OFFSET, "Q")
        end = start + buffer.scalar(store[index], _SEGMENT_SIZE, "Q")
        if end > len(buffer.content):
            raise buffer.outside(f"the end of segment {index}")
        return buffer.content[start:end]
