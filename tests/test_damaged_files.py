import random
from collections import Counter

from tests.mutation import damage
from tools.fuzz_files import exercise, mlir_originals, originals
from tosa_schema.codec.programs import is_program


def outcomes(pool, count):
    rng = random.Random(0)
    return Counter(exercise(damage(rng.choice(pool), rng), rng) for _ in range(count))


def test_a_damaged_file_gives_a_result_or_a_tosa_error():
    tally = outcomes(originals(), 3000)
    assert min(tally[outcome] for outcome in ("unreadable", "refused", "migrated")) > 50


def test_so_does_a_damaged_executorch_program():
    tally = outcomes([content for content in originals() if is_program(content)], 1000)
    assert min(tally["unreadable"], tally["migrated"]) > 50


def test_so_does_damaged_mlir():
    tally = outcomes(mlir_originals(), 300)
    assert min(tally[outcome] for outcome in ("unreadable", "refused", "migrated")) > 3
