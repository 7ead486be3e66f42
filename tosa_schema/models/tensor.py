"""What the tensor tables of all versions share."""

from tosa_schema.models.mapping import check_unchanged
from tosa_schema.models.wire import Table


class TensorTable(Table):
    """The base of every version's `TosaTensor`, whose data may be a view of a mapped file."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, TensorTable):
            for value in (*vars(self).values(), *vars(other).values()):
                if type(value) is memoryview:
                    check_unchanged(value)
        return super().__eq__(other)
