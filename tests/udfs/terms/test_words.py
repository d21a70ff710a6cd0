import re
from collections import Counter

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from udfs.terms import words
from udfs.terms.words import count_words, fold, split


@settings(deadline=None, derandomize=True)
@given(st.lists(st.none() | st.text("aÉ李𐐨\u0301 12-.😀\n"), max_size=8))
def test_words_and_offsets_equal_a_regular_expression(notes):
    found = split(pa.array(["sliced off", *notes], pa.string())[1:])
    places = found.places
    assert list(
        zip(places.note, places.start, places.end, found.text.to_pylist(), strict=True)
    ) == [
        (index, *match.span(), match[0])
        for index, note in enumerate(notes)
        for match in re.finditer("[aÉ李𐐨\u0301]+|[12]+", note or "")
    ]


def test_folding_removes_case_accents_and_ligatures():
    assert {fold(word) for word in ("FÍSICO", "fi\u0301sico", "ﬁsico")} == {"fisico"}


def test_counts_survive_slicing_and_flushing(monkeypatch):
    monkeypatch.setattr(words, "SLICE_BYTES", 10)
    monkeypatch.setattr(words, "HELD_COUNTS", 3)
    batch = pa.record_batch({"text": ["Um dois", None, "um três UM", "x" * 500, "dois"] * 3})
    counts = Counter()
    for part in count_words([batch, batch.slice(0, 0)]):
        for row in part.to_pylist():
            counts[row["word"]] += row["occurrences"]
    assert counts == {"um": 9, "dois": 6, "três": 3}
