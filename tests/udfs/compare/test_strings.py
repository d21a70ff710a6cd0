import random
from collections import Counter
from itertools import pairwise

import jellyfish
import numpy as np
import pytest
from kernel import mistype

from udfs.compare.strings import bigram, census, edit_distance, jaro, jaro_winkler, work_size

# No combining marks: jellyfish counts graphemes, and cleaning has removed them anyway.
ALPHABETS = ["AB", "ABCDE ", "ABCDEFGHIJKLMNOPQRSTUVWXYZ019", "ÉßЖ李王𠮷😀A"]
# Porter and Winkler (1997), by the definitions: Jaro, Jaro-Winkler, bigram, strcmp95.
PUBLISHED = [
    ("SHACKLEFORD", "SHACKELFORD", 0.969697, 0.981818, 0.7, 0.988636),
    ("DUNNINGHAM", "CUNNIGHAM", 0.896296, 0.896296, 0.707107, 0.930864),
    ("NICHLESON", "NICHULSON", 0.925926, 0.955556, 0.625, 0.976667),
    ("JONES", "JOHNSON", 0.790476, 0.832381, 0.408248, 0.873829),
    ("MASSEY", "MASSIE", 0.888889, 0.933333, 0.6, 0.953333),
    ("ABROMS", "ABRAMS", 0.888889, 0.922222, 0.6, 0.952361),
    ("HARDIN", "MARTINEZ", 0.722222, 0.722222, 0.338062, 0.774306),
    ("ITMAN", "SMITH", 0.466667, 0.466667, 0.25, 0.506667),
    ("JERALDINE", "GERALDINE", 0.925926, 0.925926, 0.875, 0.966296),
    ("MARHTA", "MARTHA", 0.944444, 0.961111, 0.4, 0.970833),
    ("MICHELLE", "MICHAEL", 0.869048, 0.921429, 0.617213, 0.944444),
    ("JULIES", "JULIUS", 0.888889, 0.933333, 0.6, 0.953333),
    ("TANYA", "TONYA", 0.866667, 0.88, 0.5, 0.9328),
    ("DWAYNE", "DUANE", 0.822222, 0.84, 0.223607, 0.896091),
    ("SEAN", "SUSAN", 0.783333, 0.805, 0.288675, 0.8455),
    ("JON", "JOHN", 0.916667, 0.933333, 0.408248, 0.933333),
    ("JON", "JAN", 0.777778, 0.8, 0.0, 0.86),
    ("DIXON", "DICKSON", 0.790476, 0.832381, 0.408248, 0.873829),
]


def call(comparator, a, b, *settings):
    x, y = (np.array([ord(character) for character in text], np.uint32) for text in (a, b))
    size = work_size(max(len(a), len(b)))
    space = np.full(size + 8, 77, np.int32)  # dirty, and with a margin that must stay untouched
    result = comparator(x, y, *settings, space[:size])
    assert (space[size:] == 77).all()
    return result


@pytest.fixture(scope="module")
def pairs():
    rng, found = random.Random(1), []
    for length in [*range(1, 13)] * 250 + [63, 64, 65, 300, 1000] * 4:
        alphabet = rng.choice(ALPHABETS)
        a = "".join(rng.choices(alphabet, k=length))
        found.append((a, mistype(rng, a, alphabet, rng.choice([0, 1, 1, 2, 3, length])) or "A"))
    return found


@pytest.mark.parametrize("row", PUBLISHED, ids=lambda row: f"{row[0]}-{row[1]}")
def test_published_values(row):
    found = [call(comparator, *row[:2]) for comparator in (jaro, jaro_winkler, bigram, census)]
    assert found == pytest.approx(row[2:], abs=1e-5)


def test_jaro_and_winkler_agree_with_jellyfish(pairs):
    for a, b in pairs:
        assert call(jaro, a, b) == pytest.approx(jellyfish.jaro_similarity(a, b)), (a, b)
        expected = jellyfish.jaro_winkler_similarity(a, b)
        assert call(jaro_winkler, a, b) == pytest.approx(expected), (a, b)


@pytest.mark.parametrize(
    ("swaps", "oracle"),
    [(False, jellyfish.levenshtein_distance), (True, jellyfish.damerau_levenshtein_distance)],
)
def test_edit_distances_agree_with_jellyfish_up_to_any_limit(pairs, swaps, oracle):
    for a, b in [*pairs, ("CA", "ABC")]:
        distance = oracle(a, b)
        for limit in (0, 1, 2, 3, 2000):
            assert call(edit_distance, a, b, limit, swaps) == min(distance, limit + 1), (a, b)


def test_bigram_agrees_with_counting(pairs):
    for a, b in pairs:
        x, y = (Counter(pairwise(text)) for text in (a, b))
        expected = (x & y).total() / (x.total() * y.total()) ** 0.5 if x and y else float(a == b)
        assert call(bigram, a, b) == pytest.approx(expected), (a, b)


def test_census_comparator_only_adds_credit(pairs):
    for a, b in pairs:
        assert call(jaro, a, b) - 1e-12 <= call(census, a, b) <= 1 + 1e-12, (a, b)
