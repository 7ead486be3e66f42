"""Runs flatc, the model, the test generator and the verifier of an installed `tosa-tools`."""

import json
import os
import subprocess

import numpy as np

import tosa_schema as ts
from tests.sketch import kinds
from tosa_schema.suites.array_folder import ArrayFolder
from tosa_schema.suites.tensor_files import load_array

# On a fatal error the model starts a debugger, if it can find one.
QUIET = {"PATH": os.devnull, "FUNC_NO_SIG_HANDLERS": "1"}


class ArmTools:
    def __init__(self, environment, scratch):
        (folder,) = environment.resolve().glob("lib/*/site-packages/tosa_tools/bin")
        self.flatc = folder / "flatc"
        self.model = folder / "tosa_reference_model"
        self.verifier = folder / "tosa_verify"
        self.environment = environment.resolve()
        self.schema = folder / "tosa.fbs"
        self.scratch = scratch

    def call(self, *command, codes=(0,)):
        done = subprocess.run(
            command, env=QUIET, cwd=self.scratch, capture_output=True, timeout=600, check=False
        )
        assert done.returncode in codes, (done.stdout + done.stderr).decode(errors="replace")
        return done.returncode

    def run_test(self, folder, *flags, level="NONE", codes=(0,)):
        """Run a test from its own descriptor. The model writes its results beside it."""
        command = [self.model, "--test_desc", folder / "desc.json", "--tosa_level", level]
        return self.call(*command, *flags, codes=codes)

    def to_json(self, schema, binary):
        (self.scratch / "a.tosa").write_bytes(binary)
        self.call(self.flatc, "--json", "--defaults-json", schema, "--", "a.tosa")
        return (self.scratch / "a.json").read_bytes()

    def to_binary(self, schema, text):
        (self.scratch / "b.json").write_bytes(text)
        self.call(self.flatc, "--binary", schema, "b.json")
        return (self.scratch / "b.tosa").read_bytes()

    def command_for(self, graph, inputs):
        """Write a 1.x graph and its inputs as a test; return the command that runs it."""
        ts.save(graph, self.scratch / "graph.tosa")
        names = [value.name for value in ts.normalize(graph).outputs]
        folder = ArrayFolder(self.scratch, force=True)
        types = {value.name: value.type for value in ts.normalize(graph).inputs}
        files = [
            folder.save(("in", name), array, types[name]).name for name, array in inputs.items()
        ]
        descriptor = {
            "tosa_file": "graph.tosa",
            "ifm_name": list(inputs),
            "ifm_file": files,
            "ofm_name": names,
            "ofm_file": [f"out{index}.npy" for index in range(len(names))],
        }
        (self.scratch / "desc.json").write_text(json.dumps(descriptor))
        level = "EIGHTK" if "EXP2_SHAPE" in kinds(graph) else "NONE"  # which that operator needs
        return [self.model, "--test_desc", self.scratch / "desc.json", "--tosa_level", level]

    def run(self, graph, inputs):
        self.call(*self.command_for(graph, {name: np.asarray(a) for name, a in inputs.items()}))
        return {
            value.name: load_array(self.scratch / f"out{index}.npy", value.type, value.shape)
            for index, value in enumerate(ts.normalize(graph).outputs)
        }
