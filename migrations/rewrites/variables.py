"""A variable may be declared in many blocks. The first declaration with data gives its value."""

from collections.abc import Iterator
from contextlib import contextmanager

from tosa_schema.migrations.draft import Draft, DraftTensor
from tosa_schema.migrations.editing import Links, is_sound, is_whole, undeclare
from tosa_schema.migrations.padding import has_surplus


@contextmanager
def keeping_initial_values(draft: Draft) -> Iterator[None]:
    """For an edit that reorders or removes declarations, and so could put another first."""
    before = _initial_values(draft)
    yield
    after = _initial_values(draft)
    changed = {name for name, data in before.items() if after.get(name) is not data}
    for tensor in draft.variables() if changed else ():
        # Of an unsized variable, the declaration that has the value also gives the shape.
        takes_it = tensor.data if tensor.is_unsized else _has_sound_data(tensor, draft.source)
        if tensor.variable_name in changed and takes_it:
            tensor.data = before[tensor.variable_name]


def _has_sound_data(tensor: DraftTensor, version: str) -> bool:
    """Too little or too much is a fault, which stays."""
    return not tensor.data or (is_whole(tensor, version) and not has_surplus(tensor, version))


def _initial_values(draft: Draft) -> dict[str, bytes]:
    return {t.variable_name: t.data for t in reversed(draft.variables()) if t.data}


def undeclare_idle_variables(draft: Draft) -> None:
    """Arm's model refuses a declaration that only served to be captured."""
    if not (variables := draft.variables()):
        return
    links = Links(draft)
    busy = {*links.users, *links.producers, *links.inputs, *links.outputs}
    forms = {_form(tensor) for tensor in variables if tensor in busy}
    idle = {
        tensor
        for block in draft.blocks
        for tensor in block.tensors
        if tensor.is_variable
        and tensor not in busy
        and _form(tensor) in forms
        and is_sound(tensor, block)
        and _has_sound_data(tensor, draft.source)
    }
    undeclare(draft, idle)


def _form(variable: DraftTensor) -> object:
    return variable.variable_name, variable.type, variable.dims, variable.is_unranked
