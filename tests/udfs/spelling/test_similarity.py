import math
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from udfs.spelling.similarity import string_similarity


def side(a, b):
    pieces, start = [], 0
    while start < len(a):
        piece = max(
            (a[start:stop] for stop in range(start, len(a) + 1)), key=lambda p: p in b and len(p)
        )
        pieces += [piece] if piece else []
        start += len(piece) or 1
    places = [b.index(piece) for piece in pieces]
    backwards = sum(later < earlier for earlier, later in pairwise(places))
    return len("".join(pieces)) / len(a) * 0.975 ** (max(0, len(pieces) - 1) + backwards)


@settings(deadline=None, derandomize=True, max_examples=300)
@given(st.text("abcé𐐨", min_size=1, max_size=12), st.text("abcdé", min_size=1, max_size=12))
def test_equals_the_definition(a, b):
    gap = abs(len(a) - len(b))
    base = math.floor(100 * (side(a, b) + side(b, a)) / 2 + 1e-9) / 100
    expected = base * (1 + 0.005 * gap) ** (-gap * math.log(gap + 1) / 2)
    assert string_similarity(a, b) == string_similarity(b, a) == pytest.approx(expected)


@pytest.mark.parametrize(("b", "printed"), [("abab", 0.969), ("ababab", 0.910), ("abcd", 0.742)])
def test_gives_the_values_that_tissot_printed(b, printed):
    assert round(string_similarity("ab", b), 3) == printed


def test_equal_and_empty_strings():
    assert string_similarity("Dipirona", "DIPIRONA") == string_similarity("", "") == 1
    assert string_similarity("", "a") == 0
