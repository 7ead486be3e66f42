"""Writes each valid test of a folder as MLIR, and runs what `tosa-translate` makes of it.

TOSA_TOOLS names an environment with tosa-tools. Exits 1 unless all give the same bytes.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import tosa_schema as ts
from tests.arm import translated
from tests.arm.tools import ArmTools


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="tests of 1.0 or 1.1, each with a desc.json")
    tally = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        descriptors = sorted(parser.parse_args().folder.rglob("desc.json"))
        arm = ArmTools(Path(os.environ["TOSA_TOOLS"]), Path(scratch))
        for path in descriptors:
            if json.loads(path.read_text()).get("expected_failure"):
                continue
            try:
                outcome, reason = translated.outcome(arm, path.parent), ""
            except ts.TosaError as error:
                outcome, reason = "not written", f": {error}"
            tally[outcome] += 1
            if outcome != translated.SAME:
                print(f"  {path.parent.name}: {outcome}{reason}", flush=True)
    for outcome, count in tally.most_common():
        print(f"{count:6} {outcome}")
    return set(tally) != {translated.SAME}


if __name__ == "__main__":
    sys.exit(main())
