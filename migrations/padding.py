"""Bytes behind a tensor's elements: padding, which is harmless, or a surplus, which is a fault."""

from tosa_schema.codec.arrays import byte_count
from tosa_schema.migrations.draft import Draft, DraftTensor

ALIGNMENT = 8  # to which writers pad data
_SURPLUS = "more data than its elements"


def bytes_needed(tensor: DraftTensor, version: str) -> int | None:
    """The bytes of a tensor's elements, or None if its type or size is unknown."""
    is_known = tensor.type != "UNKNOWN" and tensor.size >= 0
    return byte_count(tensor.type, tensor.size, version) if is_known else None


def has_surplus(tensor: DraftTensor, version: str) -> bool:
    """Whether more follows the elements than zeros up to the alignment."""
    data = tensor.data
    if not data or (needed := bytes_needed(tensor, version)) is None or len(data) <= needed:
        return False
    return len(data) > max(needed + -needed % ALIGNMENT, ALIGNMENT) or any(data[needed:])


def refuse_surplus(draft: Draft, tensor: DraftTensor) -> None:
    """Call before data is dropped or written anew. Mid-step, it has either version's encoding."""
    if has_surplus(tensor, draft.source) and has_surplus(tensor, draft.target):
        draft.refuse_fault(tensor, _SURPLUS)


def set_recoded(draft: Draft, tensor: DraftTensor, data: bytes) -> None:
    """Give a tensor its data in the target's encoding, which has grown or shrunk its tail too."""
    was_faulty = has_surplus(tensor, draft.source)
    tensor.data = data
    if has_surplus(tensor, draft.target) == was_faulty:
        return
    if was_faulty:
        draft.refuse_fault(tensor, _SURPLUS)
    else:
        tensor.data = data[: bytes_needed(tensor, draft.target)]


def trim_zero_point(draft: Draft, tensor: DraftTensor) -> None:
    """ExecuTorch declares one zero point and writes it for each channel, which is no fault."""
    if tensor.size == 1 and has_surplus(tensor, draft.source):
        data = bytes(tensor.data or b"")
        one = data[: bytes_needed(tensor, draft.source)]
        if (one * (len(data) // len(one))).startswith(data.rstrip(b"\0")):
            tensor.data = one
