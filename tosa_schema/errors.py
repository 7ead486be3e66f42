"""What the library raises or warns with. `InvalidGraphError` stands beside its report."""

from collections.abc import Sequence
from typing import NamedTuple


class TosaError(Exception):
    """The base of every error of this library."""

    def __str__(self) -> str:
        # Further arguments are in `args` only so that errors survive pickling.
        return str(self.args[0]) if self.args else ""


class UsageError(TosaError, ValueError):
    """An argument names a version, format, level or the like that does not exist."""


class ReadError(TosaError):
    """The content is not a TOSA graph of a supported version."""


class NoTosaError(ReadError):
    """An ExecuTorch program is sound, but has no TOSA partition."""


class LimitError(TosaError):
    """The work would go past one of the `Limits`."""


class Obstacle(NamedTuple):
    """One thing in a graph that has no exact form in the target version."""

    where: str
    feature: str
    versions: str
    """The versions that can hold it, such as "needs 0.60 or later"."""

    def __str__(self) -> str:
        return f"{self.where}: {self.feature} ({self.versions})"


class MigrationError(TosaError):
    """The graph has no exact form in the target version."""

    def __init__(self, message: str, obstacles: Sequence[Obstacle] = ()) -> None:
        super().__init__(message)
        self.obstacles = tuple(obstacles)


class InputError(TosaError):
    """The inputs of a run are not what the graph takes."""


class UnpredictableError(TosaError):
    """The data breaks a REQUIRE of the specification, so the result is undefined."""

    def __init__(self, message: str, code: str | None = None, tensor: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        """The rule or the level's limit that was broken, if it has a name."""
        self.tensor = tensor
        """The name of the result that is undefined, if the message begins with its place."""


class TosaWarning(UserWarning):
    """A file was read, but not all of it could be taken at its word."""
