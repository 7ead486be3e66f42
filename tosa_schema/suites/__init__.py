"""Folders of Arm's tests: running them, and carrying them to another version."""

from tosa_schema.suites.carrying import CarriedTest, migrate_tests
from tosa_schema.suites.running import JudgedTest, run_tests

__all__ = ["CarriedTest", "JudgedTest", "migrate_tests", "run_tests"]
