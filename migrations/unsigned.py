"""Where the builder and the strategies find the names of the unsigned types."""

from tosa_schema.migrations.rewrites.unsigned import SIGNED, UNSIGNED

__all__ = ["SIGNED", "UNSIGNED"]
