import pytest

from tests.samples import ROOT
from tools.generate import generated_files

FILES = generated_files()


@pytest.mark.parametrize("name", FILES)
def test_a_generated_file_has_not_drifted(name):
    committed = (ROOT / name).read_text(encoding="utf-8")
    assert committed == FILES[name], "run: python -m tools.generate"


def test_schemas_holds_nothing_else():
    found = {f"schemas/{path.name}" for path in (ROOT / "schemas").iterdir()}
    assert found == {name for name in FILES if name.startswith("schemas/")}
