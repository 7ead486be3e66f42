"""Checking a graph against the rules of its own version."""

from tosa_schema.report import Diagnostic, Location, Needs, Report
from tosa_schema.validator.verdict import validate

__all__ = ["Diagnostic", "Location", "Needs", "Report", "validate"]
