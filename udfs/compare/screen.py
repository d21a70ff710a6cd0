"""Enumerating a block's pairs, and dropping those whose best possible weight cannot matter.

The inner loops run over contiguous 32-bit lanes without branches, so they compile to SIMD.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from udfs.block.ownership import Rectangles, mark_owned
from udfs.compare.signatures import (
    BY_LETTERS,
    BY_PARTS,
    dates_may_be_near,
    letters_may_be_near,
)
from udfs.compare.states import Rules
from udfs.compare.vocabulary import Vocabulary
from udfs.intrinsics import prefetch
from udfs.jit import hot, pasted

STRIP = 240  # right-hand records at a time, so that their signatures stay in cache
VECTOR = 8  # lanes. Rounding a loop up to this spares it a slow remainder.
AHEAD = 16  # records
BATCH = 1 << 17
EQUAL, NEAR, FAR = range(3)
NO_VALUE = np.uint32(2**32 - 1)
MOST_DOUBTS = 32  # later fields are not refined
# A *hope* is two 16-bit sums in one uint32: an upper bound on the weight for each of two sets of
# match classes, offset so that its top bit is set while the pair can still matter.
HOPEFUL = np.uint32(0x80008000)

_FIELD_LANES = np.dtype(
    [
        (name, np.int32 if name == "needs" else np.uint32, STRIP)
        for name in "codes ranks hashes signatures needs tags tags_high leads leads_high".split()
    ]
)
_PAIR_LANES = np.dtype([(name, np.uint32, STRIP) for name in ("hopes", "doubts", "kept")])


class Bounds(NamedTuple):
    """For each pass, and then for the pairs that no pass meets."""

    starts: np.ndarray  # (passes + 1, scopes) the hope before any field
    gains: np.ndarray  # (passes + 1, fields, RARITIES, 3) most that EQUAL, NEAR or FAR can add
    state_gains: np.ndarray  # (passes + 1, fields, most states) most that each state can add
    screens: np.ndarray  # (passes + 1, fields) how to tell NEAR from FAR

    @classmethod
    def none(cls, passes: int, scopes: int) -> "Bounds":
        """Every pair survives."""
        return cls(
            np.full((passes + 1, scopes), HOPEFUL),
            np.zeros((passes + 1, 0, 0, 3), np.uint32),
            np.zeros((passes + 1, 0, 0), np.uint32),
            np.zeros((passes + 1, 0), np.int8),
        )


class Candidates(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    rectangles: np.ndarray
    hopes: np.ndarray
    doubts: np.ndarray  # a bit for each field that was taken to be NEAR


class _Strip(NamedTuple):
    keys: np.ndarray
    owned: np.ndarray
    fields: np.ndarray  # (fields,) of _FIELD_LANES
    pairs: np.ndarray  # (1,) of _PAIR_LANES


def candidates(
    vocabulary: Vocabulary, rules: Rules, bounds: Bounds, keys: np.ndarray, rectangles: Rectangles
) -> Iterator[tuple[Candidates, int]]:
    """Batches of the pairs that no earlier pass owns and that the bounds cannot rule out.

    With each comes the number of pairs that it was chosen from.
    """
    strip = _Strip(
        keys=np.zeros((len(keys), STRIP), np.uint64),
        owned=np.zeros(STRIP, np.bool_),
        fields=np.zeros(bounds.screens.shape[1], _FIELD_LANES),
        pairs=np.zeros(1, _PAIR_LANES),
    )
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
    strip: _Strip,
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
        _load_keys(keys, rectangles.key_rows, own, rights, strip.keys)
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
                _load_values(vocabulary, rights, strip.fields)
            all_owned, loaded = all_owned + owned, True
            _bound(vocabulary, bounds, own, hope, left, strip, first // VECTOR * VECTOR, width)
            _spare_swaps(vocabulary, rules, left, strip, width)
            kept = _keep(strip, first, len(rights))
            for j in lanes["kept"][: _recall(vocabulary, rules, bounds, own, left, strip, kept)]:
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
def _load_keys(
    keys: np.ndarray, key_rows: np.ndarray, own: int, records: np.ndarray, lanes: np.ndarray
) -> None:
    for row in range(min(key_rows[min(own + 1, len(key_rows) - 1)], len(keys))):
        for j, record in enumerate(records):
            lanes[row, j] = keys[row, record]


@pasted
def _load_values(vocabulary: Vocabulary, records: np.ndarray, fields: np.ndarray) -> None:
    for j, record in enumerate(records):
        for field in range(len(fields)):
            code, lanes = vocabulary.codes[record, field], fields[field]
            value = vocabulary.values[code]
            lanes["codes"][j] = np.uint32(code) if value["hash"] else NO_VALUE
            lanes["hashes"][j], lanes["signatures"][j] = value["hash"], value["signature"]
            lanes["tags"][j], lanes["tags_high"][j] = value["tags"], _high(value["tags"])
            lanes["leads"][j], lanes["leads_high"][j] = value["leads"], _high(value["leads"])
            lanes["needs"][j], lanes["ranks"][j] = value["need"], value["rank"]


@pasted
def _high(bits: np.uint64) -> np.uint32:
    return np.uint32(bits >> np.uint64(32))


@pasted
def _count(flags: np.ndarray) -> int:
    count = np.uint8(0)  # a strip is shorter than 256
    for j in range(len(flags)):
        count = np.uint8(count + flags[j])
    return int(count)


@pasted
def _bound(
    vocabulary: Vocabulary,
    bounds: Bounds,
    own: int,
    hope: np.uint32,
    left: int,
    strip: _Strip,
    first: int,
    end: int,
) -> None:
    """Sum the most that each field can add to the weight of `left` against each of the strip."""
    pairs = strip.pairs[0]
    for j in range(np.uint64(first), np.uint64(end)):
        pairs["hopes"][j], pairs["doubts"][j] = hope, 0
    for field in range(len(strip.fields)):
        code = np.uint32(vocabulary.codes[left, field])
        value, lanes = vocabulary.values[code], strip.fields[field]
        if value["hash"] == 0:
            continue
        gains, screen = bounds.gains[own, field, value["rarity"]], bounds.screens[own, field]
        outcomes = (gains[EQUAL], gains[NEAR], gains[FAR])
        doubt = np.uint32(1 << field if field < MOST_DOUBTS else 0)
        signature, need = value["signature"], np.int32(value["need"])
        tags, tags_high = np.uint32(value["tags"]), _high(value["tags"])
        leads, leads_high = np.uint32(value["leads"]), _high(value["leads"])
        if screen == BY_LETTERS:
            for j in range(np.uint64(first), np.uint64(end)):
                met = leads & lanes["tags"][j] | leads_high & lanes["tags_high"][j]
                met |= tags & lanes["leads"][j] | tags_high & lanes["leads_high"][j]
                near = letters_may_be_near(
                    signature, lanes["signatures"][j], np.int32(need + lanes["needs"][j])
                )
                _add(
                    pairs, j, code, lanes["codes"][j], near | (np.uint32(met) != 0), outcomes, doubt
                )
        elif screen == BY_PARTS:
            for j in range(np.uint64(first), np.uint64(end)):
                near = dates_may_be_near(signature, lanes["signatures"][j])
                _add(pairs, j, code, lanes["codes"][j], near, outcomes, doubt)
        else:
            for j in range(np.uint64(first), np.uint64(end)):
                _add(pairs, j, code, lanes["codes"][j], False, outcomes, doubt)


@pasted
def _add(
    pairs: np.void,
    j: int,
    own: np.uint32,
    other: np.uint32,
    near: bool,
    gains: tuple,
    doubt: np.uint32,
) -> None:
    equal, missing, nothing = other == own, other == NO_VALUE, np.uint32(0)
    apart = gains[NEAR] if near else gains[FAR]
    pairs["hopes"][j] += nothing if missing else gains[EQUAL] if equal else apart
    pairs["doubts"][j] |= doubt if near & (not equal) & (not missing) else nothing


@pasted
def _spare_swaps(vocabulary: Vocabulary, rules: Rules, left: int, strip: _Strip, end: int) -> None:
    """Swapped names change two fields at once, so such a pair is always compared in full."""
    pairs = strip.pairs[0]
    for turn in rules.turns[len(rules.fields) :] if len(strip.fields) else rules.turns[:0]:
        for side in range(2):
            name = vocabulary.values[vocabulary.codes[left, turn[side]]]["hash"]
            lanes = strip.fields[turn[1 - side]]
            for j in range(np.uint64(end if name else 0)):
                crosses = lanes["hashes"][j] == np.uint32(name)
                pairs["hopes"][j] = HOPEFUL if crosses else pairs["hopes"][j]
                pairs["doubts"][j] = np.uint32(0) if crosses else pairs["doubts"][j]


@pasted
def _keep(strip: _Strip, first: int, end: int) -> int:
    """List the lanes whose pairs survive, and return their number."""
    pairs, size = strip.pairs[0], np.uint64(0)
    for j in range(np.uint64(first), np.uint64(end)):
        # Written whether kept or not, since a branch here would be unpredictable.
        pairs["kept"][size] = j
        size += np.uint64(strip.owned[j] & (pairs["hopes"][j] & HOPEFUL != 0))
    return np.int64(size)  # type: ignore


@pasted
def _recall(
    vocabulary: Vocabulary,
    rules: Rules,
    bounds: Bounds,
    own: int,
    left: int,
    strip: _Strip,
    kept: int,
) -> int:
    """Shorten the list of kept lanes, by the common values already known to be far apart."""
    pairs, doubted = strip.pairs[0], np.uint32(0)
    for j in pairs["kept"][:kept]:
        doubted |= pairs["doubts"][j]
    for field in range(min(len(strip.fields), MOST_DOUBTS)):
        value = vocabulary.values[np.uint32(vocabulary.codes[np.uint32(left), field])]
        if not (doubted >> field & 1 and value["rank"]):
            continue
        known, ranks = vocabulary.known_levels[field, value["rank"]], strip.fields[field]["ranks"]
        gains, levels = bounds.gains[own, field, np.uint16(value["rarity"])], rules.levels[field]
        loss, size = np.uint32(gains[FAR] - gains[NEAR]), np.uint64(0)
        # With no branch, many look-ups wait for memory at once.
        for j in pairs["kept"][:kept]:
            level = known[np.uint32(ranks[j] * (pairs["doubts"][j] >> field & 1))]
            far = np.uint32((level > 0) & (not levels[level]["screened"]))
            pairs["hopes"][j] += far * loss
            pairs["doubts"][j] ^= far << field
        for j in pairs["kept"][:kept]:
            pairs["kept"][size] = j
            size += np.uint64(pairs["hopes"][j] & HOPEFUL != 0)
        kept = np.int64(size)  # type: ignore
    return kept
