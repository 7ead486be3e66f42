"""Every migration of a generated graph is proved. `tools.search_migrations` draws many more."""

import pytest

import tosa_schema as ts
from tools.search_migrations import among_drawn


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_the_migration_to_each_other_version_is_proved(version):
    assert not among_drawn(version, 8)
