import pytest

from tests.cli.conftest import cli

__all__ = ["cli"]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
