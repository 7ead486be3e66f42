import json
import random

import pytest
from jsonschema import Draft202012Validator

import tosa_schema as ts
from tests.samples import ROOT, draft_tour, tour

# Quoted numbers and null are left out: the reader takes them as flatc's dialect, not as JSON.
JUNK = (
    0, 1, 2, -1, 12, 200, 256, 32768, 2**31, -(2**31) - 1, 1.5, 1e39, True, "", "inf", "FLOAT",
    "FP32", "SHAPE", "FFT2D", "NONE", "AxisAttribute", "RFFTAttribute", [], [1], [300], ["a"], {},
)  # fmt: skip


def published(version):
    schema = json.loads((ROOT / "schemas" / f"tosa-{version}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def malformed(version, rng):
    """A block with one operator and one tensor of the tour, and one value changed."""
    document = json.loads(ts.dumps(tour(version), "json"))
    holder = document["regions"][0] if "regions" in document else document
    document.get("regions", [])[1:] = holder["blocks"][1:] = []
    block = holder["blocks"][0]
    for name in ("operators", "tensors", "shapes"):
        if name in block:
            block[name] = [rng.choice(block[name])]
    place = rng.choice(list(containers(block)))
    if isinstance(place, list):
        key = rng.randrange(len(place))
        place[key] = junk_for(place[key], rng)
    elif rng.random() < 0.2:
        del place[rng.choice(list(place))]
    else:
        added = {"variable": False, "axis": 0, "location": {}}
        key = rng.choice([*place, *place, *added])
        place[key] = junk_for((added | place)[key], rng)
    return document


def junk_for(value, rng):
    dialect = {bool: (2, 12, 200), float: (1e39,), dict: [j for j in JUNK if isinstance(j, list)]}
    return rng.choice([junk for junk in JUNK if junk not in dialect.get(type(value), ())])


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_a_schema_takes_its_own_version_and_no_other(version):
    schema = published(version)
    taken = [v for v in ts.VERSIONS if schema.is_valid(json.loads(ts.dumps(tour(v), "json")))]
    # A graph stamped 1.1 that needs nothing of it is 1.0 too.
    assert taken == (["1.0", "1.1"] if version == "1.0" else [version])
    assert schema.is_valid(json.loads(ts.dumps(draft_tour(), "json"))) == (version == "1.1")


@pytest.mark.parametrize("version", ts.VERSIONS)
def test_schema_and_models_agree_on_malformed_documents(version):
    schema, rng, verdicts = published(version), random.Random(0), []
    for _ in range(120):
        document = malformed(version, rng)
        try:
            verdicts.append(bool(ts.loads(json.dumps(document))))
        except ts.ReadError:
            verdicts.append(False)
        assert schema.is_valid(document) == verdicts[-1], document
    assert 10 < sum(verdicts) < 110
