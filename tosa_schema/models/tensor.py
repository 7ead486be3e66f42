"""What the tensor tables of all versions share."""

from typing import Any, Self

from tosa_schema.models.mapping import check_unchanged, chunks_of
from tosa_schema.models.wire import I32s, Table, TensorData, Text


class DataTable(Table):
    """A table whose data may be a view of a mapped file. Pickles and deep copies hold bytes."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DataTable):
            for value in (*vars(self).values(), *vars(other).values()):
                if type(value) is memoryview:
                    check_unchanged(value)
        return super().__eq__(other)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"__dict__": vars(self) | self._copied_views()}

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        copy = self.__copy__()
        vars(copy).update(self._copied_views())
        return copy

    def _copied_views(self) -> dict[str, bytes]:
        views = {name: data for name, data in vars(self).items() if type(data) is memoryview}
        return {name: b"".join(chunks_of(view)) for name, view in views.items()}


class TensorTable(DataTable):
    """The base of every version's `TosaTensor`, which narrows `type`."""

    name: Text | None = None
    shape: I32s = None
    type: str = "UNKNOWN"
    data: TensorData | None = None
