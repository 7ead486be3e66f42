import random
from collections import Counter

from tests.fuzz_files import exercise, originals
from tests.mutation import damage


def test_a_damaged_file_gives_a_result_or_a_tosa_error():
    rng, pool = random.Random(0), originals()
    tally = Counter(exercise(damage(rng.choice(pool), rng), rng) for _ in range(3000))
    assert min(tally[outcome] for outcome in ("unreadable", "refused", "migrated")) > 50
