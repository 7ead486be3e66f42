"""No result comes of a mapped file that has changed."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import ParamSpec, TypeVar

from tosa_schema.codec.appended import OUTLYING
from tosa_schema.codec.walking import blocks_of
from tosa_schema.models import Graph
from tosa_schema.models.mapping import MappedFile, mapping_of

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def watching_mapped_files(
    function: Callable[_Arguments, _Result],
) -> Callable[_Arguments, _Result]:
    """For a function that takes graphs: `ReadError` if a file of theirs changes before it ends."""

    @wraps(function)
    def watched(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        graphs = [given for given in (*arguments, *named.values()) if isinstance(given, Graph)]
        files = {file for graph in graphs for file in _files_of(graph)}
        for file in files:
            file.check_unchanged()
        try:
            return function(*arguments, **named)
        finally:  # another error may be of the change's making
            for file in files:
                file.check_unchanged()

    return watched


def _files_of(graph: Graph) -> Iterator[MappedFile]:
    for _, block in blocks_of(graph):
        for fields in map(vars, block.tensors or ()):
            for name in OUTLYING:
                data = fields.get(name)
                if type(data) is memoryview and (file := mapping_of(data)) is not None:
                    yield file
