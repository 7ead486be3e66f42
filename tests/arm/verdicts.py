"""Our verdict and that of `tosa_verify` on the same results, at the very edge of the bound."""

import json
import shutil

import numpy as np

import tosa_schema as ts
from tosa_schema.suites.descriptor import require_descriptor
from tosa_schema.suites.judging import Judge, ResultFiles
from tosa_schema.suites.tensor_files import load_inputs, npy_files


def verdicts(arm, folder, rng):
    """Yields the mode, how the model's result was changed, our verdict and Arm's."""
    limits, copy, results = ts.Limits(), arm.scratch / "test", arm.scratch / "results"
    for place in (copy, results):
        shutil.rmtree(place, ignore_errors=True)
    shutil.copytree(folder, copy)
    test = require_descriptor(folder / "desc.json", limits)
    loaded = ts.load(test.graph)
    graph = ts.normalize(loaded)
    inputs = load_inputs(graph, test.inputs)
    judge = Judge(test, graph, inputs, ts.run(loaded, inputs), limits)
    arm.run_test(copy)
    results.mkdir()
    for output in test.outputs:
        (copy / output.file).rename(results / output.file)
    arm.run_test(copy, "--precise_mode=1")
    for output in test.outputs:
        path, files = results / output.file, ResultFiles(graph, limits)
        result, type = files.read(output.name, path), files.declared(output.name).type

        def passes(array, output=output):
            return not judge.problems({}, {output.name: array})

        for change, array in (*_changed(result, passes, rng), ("none", result)):
            path.write_bytes(npy_files(array, type)[".npy"])
            (ours,) = ts.run_tests(folder, results=results)
            yield output.precision.mode, change, ours, _verify(arm, copy, output, path)


def _verify(arm, folder, output, path):
    command = [arm.verifier, "--test_desc", folder / "desc.json", "--ofm_name", output.name]
    command += ["--imp_result_file", path, "--ref_result_file", folder / output.file]
    if json.loads((folder / "desc.json").read_text())["test_requirements"]["bounds_file_required"]:
        command += ["--bnd_result_file", folder / f"bounds_{output.file}"]
    return "fail" if arm.call(*command, codes=(0, 2)) else "pass"


def _changed(result, passes, rng):
    """One element is moved to the last value that we pass, to the next, and to a special one."""
    at, direction = rng.integers(result.size), int(rng.choice([-1, 1]))
    if result.dtype.kind in "iu":
        step = np.zeros_like(result)
        step.flat[at] = direction
        yield "by one", result + step
        return
    sign = 1 << (8 * result.itemsize - 1)
    bits = result.view(f"u{result.itemsize}")

    def with_element(rank):
        """Floats in their order are sign and magnitude."""
        moved = bits.copy()
        moved.flat[at] = rank if rank >= 0 else sign - rank
        return moved.view(result.dtype)

    inside = int(bits.flat[at]) if bits.flat[at] < sign else sign - int(bits.flat[at])
    outside = direction * (sign - 1)
    if passes(result) and not passes(with_element(outside)):
        while abs(outside - inside) > 1:
            middle = (inside + outside) // 2
            inside, outside = (
                (middle, outside) if passes(with_element(middle)) else (inside, middle)
            )
        yield "just inside", with_element(inside)
        yield "just outside", with_element(outside)
    special = result.copy()
    special.flat[at] = rng.choice([np.nan, np.inf, -np.inf, 0.0])
    yield "special", special
