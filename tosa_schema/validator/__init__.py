"""Checking a graph against the rules of its own version."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports
from tosa_schema.report import Diagnostic, Location, Needs, Report

__all__ = ["Diagnostic", "Location", "Needs", "Report", "validate"]

if TYPE_CHECKING:
    from tosa_schema.validator.verdict import validate
else:
    __getattr__, __dir__ = exports(__name__, {"verdict": "validate"})
