import re

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from udfs.terms import mentions
from udfs.terms.dictionary import Dictionary
from udfs.terms.mentions import Finder
from udfs.terms.rule import DEFAULT_RULE
from udfs.terms.variants import find_variants

TERMS = ["Ácido fólico", "insulina", "insulina NPH", "vitamina B12", "sulfa + trimetoprima"]


def search(note, terms=TERMS):
    dictionary = Dictionary.of(terms, "pt")
    variants = find_variants(re.findall(r"[^\W\d]+", note), dictionary, DEFAULT_RULE)
    return Finder(dictionary, [row[:2] for row in variants]).find(pa.array([note])).to_pylist()


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("😀 é ACIDO\nFOLICO.", [("ACIDO\nFOLICO", "Ácido fólico", False)]),
        ("a\u0301cido fo\u0301lico", [("a\u0301cido fo\u0301lico", "Ácido fólico", False)]),
        ("assido folco; acdio folco", [("acdio folco", "Ácido fólico", True)]),
        ("ácido. Fólico", []),
        ("insulna nph", [("insulna nph", "insulina NPH", True)]),
        ("insulina10ui", [("insulina", "insulina", False)]),
        ("vitamina b-12, vitamina b13", [("vitamina b-12", "vitamina B12", False)]),
        ("sulfa/trimetoprima", [("sulfa/trimetoprima", "sulfa + trimetoprima", False)]),
        ("", []),
    ],
)
def test_mentions(note, expected):
    found = search(note)
    assert [(row["text"], row["term"], row["misspelt"]) for row in found] == expected
    for row in found:
        assert note[row["start"] : row["end"]] == row["text"]
        assert (row["string_sim"] < 1) == (row["phonetic_sim"] < 1) == row["misspelt"]


def test_a_word_near_two_terms_is_flagged_and_an_exact_one_is_not():
    near, exact = search("prednisolna prednisona", ["prednisona", "prednisolona"])
    assert (near["term"], near["other_terms"]) == ("prednisolona", ["prednisona"])
    assert near["ambiguous"]
    assert (exact["term"], exact["ambiguous"]) == ("prednisona", False)


@pytest.mark.parametrize("distance", [0, 1, 2])
def test_distance_counts_from_terms_and_variants_but_spares_ordinary_words(distance):
    dictionary = Dictionary.of(["fluoxetina"], "pt", ["fluoxetino"])
    finder = Finder(dictionary, [("flosetina", "fluoxetina")], distance)
    notes = pa.array(["flosetina", "flosetin", "floseti", "floset", "fluoxetino"])
    assert finder.find(notes)["note"].to_pylist() == list(range(distance + 1))


@pytest.mark.parametrize(
    ("ordinary", "listed", "expected"),
    [
        (None, [], ["asprin"]),
        (None, [("aspiring", "aspirin")], ["asprin", "aspiring"]),
        ([], [], ["asprin", "aspiring"]),
        (["aspiring"], [("aspiring", "aspirin")], ["asprin"]),
    ],
)
def test_the_languages_words_are_spared_unless_the_user_says_otherwise(ordinary, listed, expected):
    dictionary, words = Dictionary.of(["aspirin"], "en", ordinary), ["asprin", "aspiring"]
    learnt = [row[:2] for row in find_variants(words, dictionary, DEFAULT_RULE)]
    for finder in (Finder(dictionary, learnt + listed), Finder(dictionary, listed, distance=1)):
        assert finder.find(pa.array(words))["text"].to_pylist() == expected


def test_a_very_long_note_and_a_very_long_word(monkeypatch):
    monkeypatch.setattr(mentions, "REMEMBERED", 0)
    note = "x" * 1_000_000 + " é insulina" * 100_000
    finder = Finder(Dictionary.of(TERMS, "pt"), distance=2)
    for _ in range(2):
        found = finder.find(pa.array([None, note]))
        assert (len(found), found["end"][-1].as_py()) == (100_000, len(note))


PHRASES = st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(" ".join)


@settings(deadline=None, derandomize=True)
@given(st.lists(PHRASES, min_size=1, max_size=8), st.lists(st.lists(PHRASES).map(" ".join)))
def test_mentions_are_leftmost_longest_and_stay_within_a_note(terms, notes):
    pattern = "|".join(sorted(terms, key=len, reverse=True))
    found = Finder(Dictionary.of(terms, "en")).find(pa.array(notes, pa.string())).to_pylist()
    assert [(row["note"], row["start"], row["term"]) for row in found] == [
        (index, match.start(), match[0])
        for index, note in enumerate(notes)
        for match in re.finditer(pattern, note)
    ]
