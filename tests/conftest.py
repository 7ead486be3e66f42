"""Warnings, and Hypothesis profiles: seeded and quick, or `--hypothesis-profile long`."""

from importlib.util import find_spec

# The tests of the core also run where the `fuzz` extra is not installed.
if find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "quick",
        max_examples=25,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
    )
    settings.register_profile("long", settings.get_profile("quick"), max_examples=2000)
    settings.load_profile("quick")


def pytest_configure(config):
    # Warnings are errors here, but a migration's cautions are part of its ordinary work.
    config.addinivalue_line("filterwarnings", "ignore::tosa_schema.migrations.MigrationWarning")
