"""The examples in the manual run as they stand."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.samples import ROOT
from tosa_schema.cli import command_line

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def beside_examples(tmp_path, monkeypatch):
    shutil.copytree(
        ROOT / "examples",
        tmp_path / "examples",
        ignore=shutil.ignore_patterns("*-[01].*", "*-llvm*"),
    )
    monkeypatch.chdir(tmp_path)


@pages_with("python")
def test_the_python_examples_run(page, beside_examples):
    namespace = {"__name__": "example"}
    for index, block in enumerate(blocks(page, "python")):
        script = Path(f"example{index}.py").resolve()  # Hypothesis reads the source of its tests
        script.write_text(block, "utf-8")
        exec(compile(block, script, "exec"), namespace)


@pages_with("console")
def test_the_commands_print_what_the_page_shows(page, beside_examples):
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M):
            program, *arguments = shlex.split(command)
            assert program == "tosa-schema"
            result = CliRunner().invoke(command_line, arguments, catch_exceptions=False)
            assert re.fullmatch(re.escape(shown).replace(r"\.\.\.", ".*"), result.output, re.S), (
                result.output
            )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {"", *(re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        assert anchor in anchors(page.parent / file if file else page), (file, anchor)
