"""Read, migrate, validate and run TOSA files of every version from 0.41 to 1.1."""

from typing import TYPE_CHECKING

from tosa_schema.errors import (
    InputError,
    LimitError,
    MigrationError,
    Obstacle,
    ReadError,
    TosaError,
    TosaWarning,
    UnpredictableError,
    UsageError,
)
from tosa_schema.lazy import exports
from tosa_schema.limits import Limits
from tosa_schema.report import Diagnostic, Fix, InvalidGraphError, Location, Needs, Report

__version__ = "0.1.0"

__all__ = [
    "VERSIONS",
    "Block",
    "CarriedTest",
    "Diagnostic",
    "Difference",
    "Editor",
    "Fix",
    "Graph",
    "InputError",
    "InvalidGraphError",
    "JudgedTest",
    "Legalization",
    "LimitError",
    "Limits",
    "Location",
    "Migration",
    "MigrationError",
    "MigrationWarning",
    "Needs",
    "Node",
    "NormalizedGraph",
    "Obstacle",
    "ReadError",
    "Reduction",
    "Report",
    "TosaError",
    "TosaWarning",
    "UnpredictableError",
    "UsageError",
    "Value",
    "Verification",
    "__version__",
    "diff",
    "dumps",
    "extract",
    "legalize",
    "legalize_with_notes",
    "load",
    "loads",
    "migrate",
    "migrate_tests",
    "migrate_with_notes",
    "normalize",
    "reduce",
    "run",
    "run_tests",
    "save",
    "show",
    "specialize",
    "validate",
    "verify",
    "version_of",
]

if TYPE_CHECKING:
    from tosa_schema.backends.reducing.driver import Reduction, reduce
    from tosa_schema.backends.testing import run_tests
    from tosa_schema.compare.differences import diff
    from tosa_schema.compare.interface import Difference
    from tosa_schema.compare.verification import Verification
    from tosa_schema.compare.verifying import verify
    from tosa_schema.editing.editor import Editor
    from tosa_schema.executor import run
    from tosa_schema.ir import Block, Node, NormalizedGraph, Value, normalize
    from tosa_schema.legalizing.driver import Legalization, legalize, legalize_with_notes
    from tosa_schema.legalizing.marking import validate
    from tosa_schema.loading import load, loads
    from tosa_schema.migrating.checks import Migration, migrate, migrate_with_notes
    from tosa_schema.migrations import MigrationWarning
    from tosa_schema.models import VERSIONS, Graph, version_of
    from tosa_schema.render.showing import show
    from tosa_schema.rewrite.extract import extract
    from tosa_schema.rewrite.specialize import specialize
    from tosa_schema.saving import dumps, save
    from tosa_schema.suites.carrying import CarriedTest, migrate_tests
    from tosa_schema.suites.running import JudgedTest
else:
    __getattr__, __dir__ = exports(
        __name__,
        {
            "backends.reducing.driver": "Reduction reduce",
            "saving": "dumps save",
            "compare.differences": "diff",
            "compare.interface": "Difference",
            "compare.verification": "Verification",
            "compare.verifying": "verify",
            "editing.editor": "Editor",
            "executor": "run",
            "ir": "Block Node NormalizedGraph Value normalize",
            "legalizing.driver": "Legalization legalize legalize_with_notes",
            "legalizing.marking": "validate",
            "loading": "load loads",
            "migrating.checks": "Migration migrate migrate_with_notes",
            "migrations": "MigrationWarning",
            "render.showing": "show",
            "models": "VERSIONS Graph version_of",
            "rewrite.specialize": "specialize",
            "suites.carrying": "CarriedTest migrate_tests",
            "suites.running": "JudgedTest",
            "backends.testing": "run_tests",
            "rewrite.extract": "extract",
        },
    )
