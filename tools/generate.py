"""The files that are generated from the source. `python -m tools.generate` rewrites them."""

import textwrap

from tests.samples import ROOT
from tools.reference_pages import operators_page, rules_page
from tosa_schema import VERSIONS
from tosa_schema.codec.fbs import fbs_schema
from tosa_schema.codec.json_schema import json_schema_text
from tosa_schema.migrations.route import steps_between
from tosa_schema.spec.versions import NEWEST, OLDEST


def changes_page():
    parts = [
        "# Changes between versions",
        "Generated from the migrations; `tosa-schema changes A B` prints the same. *Up* is\n"
        "towards the newer version. [Migrating](migrating.md) says what is exact and what is\n"
        "refused.",
    ]
    for step in steps_between(OLDEST, NEWEST):
        parts.append(f"## {step.older} and {step.newer}")
        for change in step.changes:
            title, body = change.describe()
            parts.append(textwrap.fill(f"**{title}** {body}", 100, break_on_hyphens=False))
    return "\n\n".join(parts) + "\n"


def generated_files():
    files = {
        "docs/changes.md": changes_page(),
        "docs/rules.md": rules_page(),
        "docs/operators.md": operators_page(),
    }
    for version in VERSIONS:
        files[f"schemas/tosa-{version}.fbs"] = fbs_schema(version)
        files[f"schemas/tosa-{version}.schema.json"] = json_schema_text(version)
    return files


if __name__ == "__main__":
    for name, text in generated_files().items():
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")
