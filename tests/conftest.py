"""Hypothesis profiles: seeded and quick by default, `--hypothesis-profile long` on demand."""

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
