"""Arm's tools as oracles. TOSA_TOOLS names the environment that `tosa-tools` is installed in."""

import os
from pathlib import Path

import pytest

from tests.arm.tools import ArmTools


@pytest.fixture
def arm(tmp_path):
    if "TOSA_TOOLS" not in os.environ:
        pytest.skip("TOSA_TOOLS is not set")
    return ArmTools(Path(os.environ["TOSA_TOOLS"]), tmp_path)
