import random

import pytest

from tests.fuzzing import SAMPLES, is_accepted

PIECES = [b"", b"\n", b"\0", b"\xff", b'"', b"-", b"9" * 25, b"nan", b" ", b"|", b"0", b"\xc2\xb2"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_sample_gives_a_result_or_a_clear_error(tmp_path, name):
    rng, sample = random.Random(0), SAMPLES[name][1]
    assert is_accepted(tmp_path / name, sample)
    outcomes = set()
    for _ in range(100):
        content = bytearray(sample)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(content) + 1)
            content[start : start + rng.choice([0, 1, 1, 8])] = rng.choice(PIECES)
        outcomes.add(is_accepted(tmp_path / name, content))
    assert False in outcomes
