"""Small tests in the layout of Arm's suites."""

import json
from pathlib import Path

import numpy as np

import tosa_schema as ts
from tests.sketch import sketch
from tosa_schema.spec.dtypes import dtype_of
from tosa_schema.suites.tensor_files import npy_files

ABS = "input x INT32[3]\ny INT32[3] = ABS x\noutput y"
FAULTY = "input a INT32[2]\ninput b INT32[1,2]\ny INT32[2] = ADD a b\noutput y"


def typed(type, values):
    return np.array(values, np.float64).astype(dtype_of(type))


def save(stem, array, type=None):
    """In today's form of a type, or as it is."""
    Path(stem).parent.mkdir(parents=True, exist_ok=True)
    if type is None:
        np.save(f"{stem}.npy", array)
    for suffix, content in npy_files(array, type).items() if type else ():
        Path(f"{stem}{suffix}").write_bytes(content)


def write_test(folder, version, text, inputs, expected=None, *, rules=None, raw=False, **fields):
    """With `raw`, the arrays are saved in their own dtypes."""
    folder, graph = Path(folder), sketch(version, text)
    folder.mkdir(parents=True, exist_ok=True)
    ts.save(graph, folder / "test.tosa")
    normal = ts.normalize(graph)
    types = {value.name: value.type for value in (*normal.inputs, *normal.outputs)}
    names = [value.name for value in normal.outputs]
    descriptor = {
        "tosa_file": "test.tosa",
        "ifm_name": list(inputs),
        "ifm_file": [f"{name}.npy" for name in inputs],
        "ofm_name": names,
        "ofm_file": [f"{name}.npy" for name in names],
        "expected_failure": False,
    }
    for prefix, arrays in (("", inputs), ("want-", expected or {})):
        for name, array in arrays.items():
            save(folder / f"{prefix}{name}", array, None if raw else types[name])
    if expected:
        descriptor["expected_result_file"] = [f"want-{name}.npy" for name in names]
    if rules:
        descriptor["meta"] = {"compliance": {"version": "1.0", "tensors": rules}}
    (folder / "desc.json").write_text(json.dumps(descriptor | fields))
    return folder


def write_abs(folder, want=(1, 2, 3), **fields):
    expected = want and {"y": np.int32(want)}
    return write_test(folder, "0.80", ABS, {"x": np.int32([-1, 2, -3])}, expected, **fields)


def write_faulty(folder, **fields):
    inputs = {"a": np.int32([1, 2]), "b": np.int32([[3, 4]])}
    return write_test(folder, "0.80", FAULTY, inputs, **{"expected_failure": True, **fields})


def change(folder, **fields):
    """A field of None is removed."""
    path = Path(folder, "desc.json")
    merged = json.loads(path.read_text()) | fields
    path.write_text(json.dumps({key: value for key, value in merged.items() if value is not None}))


def verdict(folder, **options):
    (judged,) = ts.run_tests(folder, **options)
    return judged.status, judged.reason


def contents(folder):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
