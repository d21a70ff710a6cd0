"""Enumerating a block's pairs, and dropping those whose best possible weight cannot matter."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from udfs.block.ownership import Rectangles, mark_owned
from udfs.compare.hopes import Bounds
from udfs.compare.rules import Rules
from udfs.compare.strips import (
    STRIP,
    Strip,
    drop_known,
    list_hopeful,
    load_keys,
    load_values,
    spare_swaps,
    sum_hopes,
)
from udfs.compare.vocabulary import Vocabulary
from udfs.intrinsics import prefetch
from udfs.jit import hot, pasted

VECTOR = 8  # lanes. Rounding a loop up to this spares it a slow remainder.
AHEAD = 16  # records
BATCH = 1 << 17


class Candidates(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    rectangles: np.ndarray
    hopes: np.ndarray
    doubts: np.ndarray  # a bit for each field that was taken to be NEAR


def candidates(
    vocabulary: Vocabulary, rules: Rules, bounds: Bounds, keys: np.ndarray, rectangles: Rectangles
) -> Iterator[tuple[Candidates, int]]:
    """Batches of the pairs that no earlier pass owns and that the bounds cannot rule out.

    With each comes the number of pairs that it was chosen from.
    """
    strip = Strip.empty(len(keys), bounds.screens.shape[1])
    cursor = np.zeros(3, np.int64)  # rectangle, offset of its strip, offset of its left record
    while cursor[0] < len(rectangles.spans):
        found = Candidates(*(np.empty(BATCH + STRIP, kind) for kind in "iiiII"))
        size, owned = _sweep(vocabulary, rules, bounds, keys, rectangles, strip, cursor, found)
        yield Candidates(*(column[:size] for column in found)), owned


@hot
def _sweep(
    vocabulary: Vocabulary,
    rules: Rules,
    bounds: Bounds,
    keys: np.ndarray,
    rectangles: Rectangles,
    strip: Strip,
    cursor: np.ndarray,
    found: Candidates,
) -> tuple[int, int]:
    """Go on from the cursor until a batch is full."""
    size = all_owned = 0
    lanes, fetched = strip.pairs[0], 0
    while cursor[0] < len(rectangles.spans):
        rectangle = cursor[0]
        span, own = rectangles.spans[rectangle], rectangles.passes[rectangle]
        hope = bounds.starts[own, rectangles.scopes[rectangle]]
        start, loaded = span[2] + cursor[1], False
        rights = rectangles.records[start : min(start + STRIP, span[3])]
        width = len(rights) if len(rights) < 3 else (len(rights) + VECTOR - 1) // VECTOR * VECTOR
        end = start + len(rights)
        _fetch(vocabulary, keys, rectangles.records, max(fetched, start), end + AHEAD, AHEAD)
        fetched = end + AHEAD
        load_keys(keys, rectangles.key_rows, own, rights, strip.keys)
        for position in range(span[0] + cursor[2], min(span[1], start + len(rights) - 1)):
            if size >= BATCH:
                cursor[2] = position - span[0]
                return size, all_owned
            left, first = rectangles.records[position], max(0, position + 1 - start)
            _fetch(vocabulary, keys, rectangles.records, position + 2, position + 3, 2)
            mark_owned(keys, rectangles, rectangle, left, strip.keys, strip.owned[: len(rights)])
            owned = _count(strip.owned[first : len(rights)])
            if owned == 0:
                continue  # as in most small blocks, whose one pair an earlier pass found
            if not loaded:
                load_values(vocabulary, rights, strip.fields)
            all_owned, loaded = all_owned + owned, True
            sum_hopes(vocabulary, bounds, own, hope, left, strip, first // VECTOR * VECTOR, width)
            spare_swaps(vocabulary, rules, left, strip, width)
            kept = list_hopeful(strip, first, len(rights))
            kept = drop_known(vocabulary, rules, bounds, own, left, strip, kept)
            for j in lanes["kept"][:kept]:
                at, size = np.uint64(size), size + 1
                found.left[at], found.right[at], found.rectangles[at] = left, rights[j], rectangle
                found.hopes[at], found.doubts[at] = lanes["hopes"][j], lanes["doubts"][j]
        cursor[1], cursor[2] = cursor[1] + STRIP, 0
        if start + STRIP >= span[3]:
            cursor[0], cursor[1] = rectangle + 1, 0
    return size, all_owned


@pasted
def _fetch(
    vocabulary: Vocabulary, keys: np.ndarray, records: np.ndarray, first: int, end: int, lead: int
) -> None:
    """Start to load some records' values, and the codes and keys of those `lead` further on."""
    for position in range(first, min(end, len(records) - lead)):
        record = np.int64(records[position + lead])
        prefetch(vocabulary.codes, record * vocabulary.codes.shape[1])
        for row in range(len(keys)):
            prefetch(keys, row * keys.shape[1] + record)
        for code in vocabulary.codes[records[position]]:
            prefetch(vocabulary.values, code)


@pasted
def _count(flags: np.ndarray) -> int:
    count = np.uint8(0)  # a strip is shorter than 256
    for j in range(len(flags)):
        count = np.uint8(count + flags[j])
    return int(count)
