import shutil

import pytest
from click.testing import CliRunner

from tests.samples import EXAMPLE
from tosa_schema.cli import command_line


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command line in a folder that holds `old.json`, and checks its exit code."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, "old.json")

    def invoke(line, code=0):
        result = CliRunner().invoke(command_line, line.split(), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke
