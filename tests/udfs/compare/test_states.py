import random
from collections import Counter
from itertools import product

import jellyfish
import numpy as np
import pyarrow as pa
import pytest
from kernel import comparisons_of, levels_of, mistype, states_of

from linkage.job.field_types import FIELD_TYPES
from udfs.block.frequencies import Frequencies, magnitude
from udfs.hashing import hash_strings
from udfs.spelling.phonetic import phonetic_similarity
from udfs.spelling.similarity import string_similarity

NAMES = {"given": "given_name", "surname": "surname"}
TEXT_TYPES = [name for name, kind in FIELD_TYPES.items() if kind.reading == "text"]


@pytest.fixture(scope="module")
def texts():
    """Pairs of values that are near each other in every way that a level knows."""
    rng, pairs = random.Random(2), [("WILLIAM", "BILL"), ("PEGGY", "MARGARET")]
    while len(pairs) < 6000:
        alphabet = rng.choice(["ABC", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "AÉЖИ李王𠮷"])
        lengths = rng.choices([1, 2, 3, 4, 5, 6, 9, 14, 70], k=rng.choice([1, 1, 1, 2, 3, 5]))
        words = ["".join(rng.choices(alphabet, k=length)) for length in lengths]
        other = rng.sample(words, rng.randint(1, len(words))) if rng.random() < 0.4 else words
        other = [word[: rng.choice([1, 3, 4, *[99] * 9])] for word in other]
        typed = mistype(rng, " ".join(other), alphabet + " ", rng.choice([0, 1, 1, 2, 3, 6]))
        if typed.split():
            pairs.append((" ".join(words), " ".join(typed.split())))
    return pairs


def jaccard(a, b):
    x, y = Counter(a.split()), Counter(b.split())
    return (x & y).total() / (x | y).total()


@pytest.mark.parametrize(
    ("kind", "a", "b", "level"),
    [
        ("given_name", "ANNA", "ANNA", "exact"),
        ("given_name", "ANNA", None, None),
        ("given_name", "", "", None),
        ("given_name", "J", "JAMES", "initial"),
        ("given_name", "BILL", "WILLIAM", "nickname and rare_spelling"),
        ("given_name", "ZOLTAN", "ZOLATN", "damerau <= 1 and rare_spelling"),
        ("given_name", "MARY J", "MARY JANE", "abbreviation"),
        ("given_name", "ZOLT", "ZOLTANNE", "truncation"),
        ("given_name", "ANNA", "PETER", "else"),
        ("surname", "GARCIA", "GARCIA LOPEZ", "abbreviation"),
        ("full_name", "ANNA MARIA BERG", "BERG ANNA MARIA", "tokens >= 0.95"),
        ("business_name", "NORTH STAR BAKERY", "BAKERRY NORTH STAR", "tokens >= 0.85"),
        ("date", "1980-03-04", "1980-04-03", "day_month_swap"),
        ("date", "1980-01-01", "1980-07-23", "first_of_january"),
        ("date", "1979-07-23", "1980-07-23", "same_birthday and years <= 1"),
        ("date", "1980-02-30", "1980-02-20", "damerau <= 1"),
        ("date", "1980-07-23", "1950-02-11", "else"),
        ("year", "1980", "1983", "difference <= 3"),
        ("number", "-100", "-104", "percent <= 5"),
        ("number", "0", "50", "else"),
        ("postcode", "SW1A1AA", "SW19XYZ", "prefix >= 3"),
        ("coordinates", "51.5 -0.1", "51.505 -0.1", "km <= 1"),
        ("category", "F", "M", "else"),
    ],
)
def test_default_levels(kind, a, b, level):
    assert levels_of(kind, [(a, b), (b, a)]) == [level, level]


@pytest.mark.parametrize(
    ("level", "holds"),
    [
        ("jaro >= 0.8", lambda a, b: jellyfish.jaro_similarity(a, b) >= 0.8 - 1e-9),
        ("jaro >= 0.6", lambda a, b: jellyfish.jaro_similarity(a, b) >= 0.6 - 1e-9),
        ("jaro_winkler >= 0.9", lambda *ab: jellyfish.jaro_winkler_similarity(*ab) >= 0.9 - 1e-9),
        ("levenshtein <= 2", lambda a, b: jellyfish.levenshtein_distance(a, b) <= 2),
        ("damerau <= 3", lambda a, b: jellyfish.damerau_levenshtein_distance(a, b) <= 3),
        ("jaccard >= 0.5", lambda a, b: jaccard(a, b) >= 0.5),
        ("string_sim >= 0.8", lambda a, b: string_similarity(a, b) >= 0.8 - 1e-9),
        ("prefix >= 4", lambda a, b: a[:4] == b[:4]),
    ],
)
def test_a_stated_level_holds_when_its_oracle_does(texts, level, holds):
    expected = ["exact" if a == b else level if holds(a, b) else "else" for a, b in texts]
    assert levels_of({"type": "text", "levels": [level]}, texts) == expected


def test_phonetic_levels_hold_when_the_words_sound_alike():
    """Two fields in two languages, since all their forms share one array."""
    rng, bounds, languages = random.Random(3), (0.95, 0.85, 0.7, 0.5), ("en", "pt")
    words = "KNIGHT PHILIPPA XAVIER CORAÇÃO GUILHERME EIA NG WRIGHT ИВАН 1984".split()
    words += [mistype(rng, word, "AEIOUCKSZHÇ", rng.randint(1, 3)) or word for word in words * 4]
    pairs = [(a, b) for a in words for b in words if a != b]
    fields = {
        language: {"type": "text", "levels": [f"phonetic_{language} >= {b}" for b in bounds]}
        for language in languages
    }
    states = states_of(fields, [((a, b), (b, a)) for a, b in pairs])
    for field, comparison in enumerate(comparisons_of(fields)):
        alike = np.array([phonetic_similarity(a, b, languages[field]) for a, b in pairs])
        expected = 1 + (alike[:, None] < np.array(bounds) - 1e-9).sum(axis=1)
        assert set(expected) == {1, 2, 3, 4, 5}
        assert comparison.level_of(states[:, field]).tolist() == expected.tolist()


@pytest.mark.parametrize("kind", TEXT_TYPES)
def test_signatures_change_no_level_of_any_type(texts, kind):
    assert levels_of(kind, texts) == levels_of(kind, texts, screened=False)


@pytest.mark.parametrize(
    "level",
    "jaro >= 0.71, jaro_winkler >= 0.75, jaro_winkler >= 0.97, damerau <= 1, tokens >= 0.1, "
    "jaccard >= 0.1, abbreviation, shared_word, truncation, initial, nickname".split(", "),
)
def test_signatures_rule_out_no_level_on_its_own(texts, level):
    field = {"type": "text", "levels": [level]}
    found = levels_of(field, texts)
    assert level in found
    assert found == levels_of(field, texts, screened=False)


@pytest.mark.parametrize("level", [*FIELD_TYPES["date"].levels, "date_parts >= 2", "days <= 31"])
def test_signatures_rule_out_no_level_of_dates(level):
    parts = product((1948, 1980, 1981, 1908), (1, 2, 10, 12, 21), (1, 2, 10, 12, 21, 33))
    pairs = list(product(["{}-{:02}-{:02}".format(*date) for date in parts], repeat=2))
    field = {"type": "date", "levels": [level]}
    found = levels_of(field, pairs)
    assert level in found
    assert found == levels_of(field, pairs, screened=False)


def test_swapped_names_are_compared_crosswise():
    ada = ("ADA", "OKAFOR")
    states = states_of(NAMES, [(ada, ("OKAFOR", "ADA")), (ada, ("OKAFRO", "ADA"))])
    given, surname = (
        [c.level_names[level] for level in c.level_of(states[:, field])]
        for field, c in enumerate(comparisons_of(NAMES))
    )
    assert given == ["swapped", "swapped"]
    assert surname == ["exact", "damerau <= 1 and rare_spelling"]


def test_states_do_not_depend_on_which_record_comes_first():
    names = ["JAMES", "THOMAS", "TOMAS", "LEE", "J", ""]
    hashes = hash_strings(pa.array(names[:4]))
    frequencies = tuple(
        Frequencies(hashes, np.array(magnitudes, np.uint8))
        for magnitudes in ([9, 7, 1, 3], [2, 5, 0, 8])
    )
    pairs = list(product(product(names, repeat=2), repeat=2))
    forth = states_of(NAMES, pairs, frequencies=frequencies)
    back = states_of(NAMES, [pair[::-1] for pair in pairs], frequencies=frequencies)
    assert [pairs[row] for row in np.flatnonzero((forth != back).any(axis=1))] == []


def test_magnitudes_double():
    assert magnitude(np.array([1, 2, 3, 4, 5, 8, 9, 2**31])).tolist() == [0, 0, 1, 1, 2, 2, 3, 30]
