import random

import pytest
from rapidfuzz.distance import OSA

from udfs.terms.dictionary import Dictionary
from udfs.terms.rule import DEFAULT_RULE, PAPER_RULE, Rule, compare
from udfs.terms.variants import find_variants


def random_words(count, seed):
    rng = random.Random(seed)
    alphabets = rng.choices(["ab", "aeprst", "aeilmnoprstж"], k=count)
    return sorted({"".join(rng.choices(letters, k=rng.randint(5, 12))) for letters in alphabets})


def found(words, terms, ordinary=(), rule=DEFAULT_RULE):
    return {row[:2] for row in find_variants(words, Dictionary.of(terms, "pt", ordinary), rule)}


@pytest.mark.parametrize("rule", [DEFAULT_RULE, PAPER_RULE, Rule(0, 0, 0, False), Rule(1, 1, 0.5)])
def test_the_bounds_lose_no_pair(rule):
    terms, words = random_words(80, 1), random_words(200, 2)
    pairs = [(word, term) for word in words if word not in terms for term in terms]
    expected = {pair for pair in pairs if rule.accepts(compare(*pair, "pt"))}
    assert len(expected) > 100
    assert found(words, terms, rule=rule) == expected


def test_edit_share_equals_rapidfuzz():
    for a, b in zip(random_words(300, 3), random_words(300, 4), strict=False):
        assert compare(a, b, "pt").edit_share == pytest.approx(OSA.normalized_distance(a, b))


def test_terms_and_ordinary_words_are_not_misspellings():
    words = ["prednisolona", "Cinco", "zinko"]
    assert len(found(words, ["prednisona", "zinco"])) == 3
    assert found(words, ["prednisona", "prednisolona", "zinco"], ["CINCO"]) == {("zinko", "zinco")}


def test_numbers_and_short_words_are_never_misspelt():
    assert found(["100001", "ferr", "sodaa"], ["100000", "ferro", "soda"]) == set()


def test_the_default_rule_tells_relatives_from_slips_better_than_the_papers():
    words, terms = ["atorvastatina", "omperzaol", "omperaozl", "sinvastatin"], ["sinvastatina"]
    assert ("atorvastatina", "sinvastatina") in found(words, terms, rule=PAPER_RULE)
    assert found(words, terms) == {("sinvastatin", "sinvastatina")}
