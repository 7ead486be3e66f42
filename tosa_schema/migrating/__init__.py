"""Migrations as users get them: validated before and after, and verified."""

from tosa_schema.migrating.checks import Migration, checked_migration, migrate

__all__ = ["Migration", "checked_migration", "migrate"]
