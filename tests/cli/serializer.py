"""A serializer of strict JSON with a choice of bugs: `serializer.py BUG INPUT [OUTPUT]`.

It imports little, since the fuzzer starts it hundreds of times.
"""

import json
import os
import sys
import time

bug, source, *target = sys.argv[1:]


def copy(table):
    if bug == "drop":
        table.pop("variable_name", None)
    if bug == "truncate" and "shape" in table:
        table["shape"] = [(size + 2**15) % 2**16 - 2**15 for size in table["shape"]]
    if bug == "crash" and table.get("op", "").startswith("REDUCE"):
        sys.exit("cannot write a reduction")
    return table


if bug == "hang":
    time.sleep(600)
with open(source, "rb") as file:  # noqa: PTH123
    text = "nonsense" if bug == "garble" else json.dumps(json.load(file, object_hook=copy))
if bug == "folder":
    os.mkdir(target[0])  # noqa: PTH102
    target[0] += "/result.json"
if bug != "silent":
    with open(target[0] if target else 1, "w") as file:  # noqa: PTH123
        file.write(text)
