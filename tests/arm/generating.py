"""Small suites from Arm's generator, which unbounded can take all of a machine's memory."""

import resource
import subprocess

SHAPES = ("5", "3,4", "2,4,8", "1,6,6,3", "1,3,4,4,2")
_MEMORY, _FILE, _OPERATOR = 2_500_000 << 10, 100_000 << 10, 100 << 20  # bytes
_CONVERT = """
import os, sys
from tosa_tools.convert2conformance.convert2conformance import main
schema, flatc, folder, *tests = sys.argv[1:]
places = [os.path.join(folder, os.path.basename(test)) for test in tests]
sys.exit(any([main([t, schema, flatc, "--output-directory", p]) for t, p in zip(tests, places)]))
"""


class ToolError(Exception):
    pass


def _capped():
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    resource.setrlimit(resource.RLIMIT_FSIZE, (_FILE, _FILE))


def _call(arm, *command):
    done = subprocess.run(
        list(map(str, command)),
        env={"PATH": str(arm.environment / "bin"), "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=_capped,
        cwd=arm.scratch,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    if done.returncode:
        raise ToolError(f"{command[0]}: {(done.stdout + done.stderr).strip().splitlines()[-1:]}")
    return done.stdout


def _build_tests(arm, *flags):
    (library,) = arm.model.parent.parent.glob("*/libtosa_reference_generate_lib.*")
    return _call(arm, "tosa_verif_build_tests", "--generate-lib-path", library, *flags)


def operators(arm):
    return _build_tests(arm, "--list-operators").split()


def generate(arm, operator, folder, *flags, most=1, shapes=SHAPES):
    """For one operator, `most` valid tests of each rank and type, and one for each fault."""
    _build_tests(
        arm,
        *("--filter", f"{operator}$", "-o", folder / operator, "--test-type", "both"),
        *("--test-selection-criteria", "default", "--maximum-tests", most),
        *("--tensor-dim-range", "2,5", "--max-resize-output-dim", 16),
        *(f"--target-shape={shape}" for shape in shapes),
        *flags,
    )
    size = sum(path.stat().st_size for path in (folder / operator).rglob("*"))
    assert size < _OPERATOR, f"the tests of {operator} have {size:,} bytes"
    return tests_in(folder / operator)


def tests_in(folder):
    return sorted(path.parent for path in folder.rglob("desc.json"))


def publish(arm, tests, folder):
    """`tosa_convert2conformance` on each test, in one process."""
    paths = (f"--schema-path={arm.schema}", f"--flatc-path={arm.flatc}")
    _call(arm, "python", "-c", _CONVERT, *paths, folder, *tests)


def run_tests(arm, test):
    """Arm's runner, which also makes the data that a test lacks."""
    _call(arm, "tosa_verif_run_tests", "-t", test)
