"""Bounds that keep a damaged or hostile file from taking the machine."""

from dataclasses import dataclass

from tosa_schema.errors import LimitError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Pass `limits=Limits(...)` to raise or lower a bound."""

    file_bytes: int = 4 << 30
    """The size of a file."""
    tables: int = 2_000_000
    """The operators, tensors and other tables in a file."""
    nesting: int = 64
    """The depth of control flow."""
    memory_bytes: int = 4 << 30
    """The arrays that a migration creates, or that a run holds at one time."""
    loop_iterations: int = 100_000
    """The iterations of all WHILE_LOOPs of a run together, and the repeats of shared branches."""

    def check(self, name: str, amount: int, what: str) -> None:
        """Raise `LimitError` if `amount` is past the bound called `name`."""
        bound = getattr(self, name)
        if amount > bound:
            raise LimitError(
                f"{what} is past the limit {name}={bound}; raise it with "
                f"--limit {name}=N, or limits=Limits({name}=N) in Python"
            )


DEFAULT_LIMITS = Limits()
