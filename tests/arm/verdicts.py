"""Our verdict and that of `tosa_verify` on the same results, at the very edge of the bound."""

import shutil

import numpy as np

import tosa_schema as ts
from tosa_schema.codec.arrays import block_scales, with_scales
from tosa_schema.spec.dtypes import BLOCK, DTYPES, SCALED
from tosa_schema.suites.checks import scale_outputs
from tosa_schema.suites.descriptor import require_descriptor
from tosa_schema.suites.judging import Judge, ResultFiles
from tosa_schema.suites.tensor_files import load_inputs, npy_files, scale_file


def verdicts(arm, folder, rng):
    """Yields the mode, how the model's result was changed, our verdict and Arm's."""
    limits, copy, results = ts.Limits(), arm.scratch / "test", arm.scratch / "results"
    test = require_descriptor(folder / "desc.json", None, limits)
    if test.expected_failure or all(
        map(_is_exact_integer, test.fields["meta"]["compliance"]["tensors"].values())
    ):
        return
    version = None if ts.run_tests(folder)[0].status == "pass" else "1.1"  # whatever its stamp
    loaded = ts.load(test.graph, version=version)
    graph = ts.normalize(loaded)
    files, pairs = ResultFiles(graph, limits), scale_outputs(graph)
    outputs = {output.name: output for output in test.outputs}
    types = {name: files.declared(name).type for name in outputs}
    for place in (copy, results):
        shutil.rmtree(place, ignore_errors=True)
        shutil.copytree(folder, place)
    arm.run_test(results)
    arm.run_test(copy, "--precise_mode=1")
    inputs = load_inputs(graph, test.inputs)
    judge = Judge(test, graph, inputs, ts.run(loaded, inputs), limits)
    models = {name: files.read(name, results / output.file) for name, output in outputs.items()}

    def passes(changed):
        return not judge.problems({}, models | changed)

    for name in sorted(outputs.keys() - pairs.values()):
        paths = [results / outputs[part].file for part in (name, pairs.get(name)) if part]
        paths += [scale_file(paths[0])] if DTYPES[types[name]].element else []
        for change, changed in (*_changes(name, models, types, pairs, passes, rng), ("none", {})):
            for part, array in (models | changed).items():
                for suffix, content in npy_files(array, types[part]).items():
                    (results / outputs[part].file.replace(".npy", suffix)).write_bytes(content)
            (ours,) = ts.run_tests(folder, results=results, version=version)
            yield outputs[name].precision.mode, change, ours, _verify(arm, copy, test, name, paths)


def _is_exact_integer(entry):
    return entry["mode"] == "EXACT" and not entry["data_type"].startswith(("FP", "BF"))


def _verify(arm, folder, test, name, paths):
    command = [arm.verifier, "--test_desc", folder / "desc.json", "--ofm_name", name]
    command += ["--imp_result_file", ",".join(map(str, paths))]
    command += ["--ref_result_file", ",".join(str(folder / path.name) for path in paths)]
    if test.fields["test_requirements"]["bounds_file_required"]:
        command += ["--bnd_result_file", folder / f"bounds_{paths[0].name}"]
    return "fail" if arm.call(*command, codes=(0, 2)) else "pass"


def _changes(name, models, types, pairs, passes, rng):
    type, result = types[name], models[name]
    if name in pairs:
        element, values, scales = type, result, models[pairs[name]]
    elif element := DTYPES[type].element:
        values, scales = result["value"].copy(), block_scales(result).copy()
    else:
        moves = _moved(result, DTYPES[type], lambda array: passes({name: array}), rng)
        yield from ((change, {name: array}) for change, array in moves)
        return

    def parts(values, scales):
        if name in pairs:
            return {name: values, pairs[name]: scales}
        return {name: with_scales(values, scales, SCALED[element])}

    moves = _moved(values, DTYPES[element], lambda array: passes(parts(array, scales)), rng)
    yield from ((change, parts(array, scales)) for change, array in moves)
    for factor in (0.25, 0.5, 2, 4):
        other, rescaled = scales.copy(), values.astype(np.float64)
        other.flat[0] = np.clip(float(scales.flat[0]) * factor, 2.0**-127, 2.0**127)
        first = np.clip(
            rescaled.flat[:BLOCK] / factor, DTYPES[element].least, DTYPES[element].greatest
        )
        rescaled.flat[:BLOCK] = np.rint(first) if element == "MXINT8" else first
        yield f"a scale times {factor}", parts(rescaled.astype(values.dtype), other)


def _moved(result, dtype, passes, rng):
    """One element is moved to the last value that we pass, to the next, and to a special one."""
    at, direction = rng.integers(result.size), int(rng.choice([-1, 1]))
    sign, bits = 1 << (dtype.bits - 1), result.view(f"u{result.itemsize}")
    is_float = dtype.kind == "float"

    def with_element(rank):
        """Floats in their order are sign and magnitude."""
        moved = (bits if is_float else result).copy()
        moved.flat[at] = sign - rank if is_float and rank < 0 else rank
        return moved.view(result.dtype)

    inside = int((bits if is_float else result).flat[at])
    inside, outside = inside if inside < sign else sign - inside, direction * (sign - 1)
    if passes(result) and not passes(with_element(outside)):
        while abs(outside - inside) > 1:
            middle = (inside + outside) // 2
            inside, outside = (
                (middle, outside) if passes(with_element(middle)) else (inside, middle)
            )
        yield "just inside", with_element(inside)
        yield "just outside", with_element(outside)
    if dtype.has_nan:
        special = result.copy()
        special.flat[at] = rng.choice([np.nan, np.inf, -np.inf, 0.0])
        yield "special", special
