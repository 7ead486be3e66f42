"""Migrations as users get them: validated before and after, and verified."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["Migration", "checked_migration", "migrate"]

if TYPE_CHECKING:
    from tosa_schema.migrating.checks import Migration, checked_migration, migrate
else:
    __getattr__, __dir__ = exports(__name__, {"checks": "Migration checked_migration migrate"})
