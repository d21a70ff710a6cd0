import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from udfs.terms.trie import Trie

WORDS = st.lists(st.text("abç𐐨\0", max_size=7), max_size=40)


@settings(deadline=None, derandomize=True, max_examples=400)
@given(WORDS, WORDS, st.integers(0, 2), st.sampled_from(["", "ab" * 50]))
def test_search_equals_brute_force(words, queries, distance, prefix):
    words, queries = [prefix + word for word in words], [prefix + query for query in queries]
    scanned = [[(w, Levenshtein.distance(q, w)) for w in sorted(set(words))] for q in queries]
    expected = [[hit for hit in hits if hit[1] <= distance] for hits in scanned]
    assert Trie(words).search_many(queries, distance) == expected


@pytest.mark.parametrize("distance", [-1, 3])
def test_other_distances_are_refused(distance):
    with pytest.raises(ValueError, match="0 to 2"):
        Trie(["a"]).search("a", distance)
