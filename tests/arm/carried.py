"""What Arm's model makes of a test that was carried to 1.0, run from its own descriptor."""

import json

import numpy as np

import tosa_schema as ts

REJECTED, SAME, NEAR = "rejected", "the stored bytes", "within the rule"
RIGHT = (REJECTED, SAME, NEAR)


def outcome(arm, folder):
    descriptor = json.loads((folder / "desc.json").read_text())
    code = arm.run_test(folder, level="EIGHTK", codes=range(-64, 256))
    if code not in (0, 1, 2):
        return "a crash"
    if descriptor["expected_failure"]:
        return REJECTED if code else "a negative test runs"
    if code:
        return "a valid test is rejected"
    files = zip(descriptor["ofm_file"], descriptor["expected_result_file"], strict=True)
    if all(_form(folder / got) == _form(folder / want) for got, want in files):
        return SAME
    # This holds both the model's result and the stored one to the operator's rule.
    (judged,) = ts.run_tests(folder, results=folder)
    return NEAR if judged.status == "pass" else "another result"


def _form(path):
    array = np.load(path)
    return array.dtype, array.shape, array.tobytes()
