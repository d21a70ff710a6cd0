"""Screening one record against a strip of others at once.

The loops run over contiguous 32-bit lanes without branches, so they compile to SIMD.
"""

from typing import NamedTuple

import numpy as np

from udfs.compare.hopes import EQUAL, FAR, HOPEFUL, NEAR, Bounds
from udfs.compare.rules import Rules
from udfs.compare.signatures import BY_LETTERS, BY_PARTS, dates_may_be_near, letters_may_be_near
from udfs.compare.vocabulary import Vocabulary
from udfs.jit import pasted

STRIP = 240  # right-hand records at a time, so that their signatures stay in cache
NO_VALUE = np.uint32(2**32 - 1)
MOST_DOUBTS = 32  # later fields are not refined

_FIELD_LANES = np.dtype(
    [
        (name, np.int32 if name == "needs" else np.uint32, STRIP)
        for name in "codes ranks hashes signatures needs tags tags_high leads leads_high".split()
    ]
)
_PAIR_LANES = np.dtype([(name, np.uint32, STRIP) for name in ("hopes", "doubts", "kept")])


class Strip(NamedTuple):
    keys: np.ndarray
    owned: np.ndarray
    fields: np.ndarray  # (fields,) of _FIELD_LANES
    pairs: np.ndarray  # (1,) of _PAIR_LANES

    @classmethod
    def empty(cls, key_rows: int, fields: int) -> "Strip":
        return cls(
            keys=np.zeros((key_rows, STRIP), np.uint64),
            owned=np.zeros(STRIP, np.bool_),
            fields=np.zeros(fields, _FIELD_LANES),
            pairs=np.zeros(1, _PAIR_LANES),
        )


@pasted
def load_keys(
    keys: np.ndarray, key_rows: np.ndarray, own: int, records: np.ndarray, lanes: np.ndarray
) -> None:
    for row in range(min(key_rows[min(own + 1, len(key_rows) - 1)], len(keys))):
        for j, record in enumerate(records):
            lanes[row, j] = keys[row, record]


@pasted
def load_values(vocabulary: Vocabulary, records: np.ndarray, fields: np.ndarray) -> None:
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
def sum_hopes(
    vocabulary: Vocabulary,
    bounds: Bounds,
    own: int,
    hope: np.uint32,
    left: int,
    strip: Strip,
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
def spare_swaps(vocabulary: Vocabulary, rules: Rules, left: int, strip: Strip, end: int) -> None:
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
def list_hopeful(strip: Strip, first: int, end: int) -> int:
    """List the lanes whose pairs survive, and return their number."""
    pairs, size = strip.pairs[0], np.uint64(0)
    for j in range(np.uint64(first), np.uint64(end)):
        # Written whether kept or not, since a branch here would be unpredictable.
        pairs["kept"][size] = j
        size += np.uint64(strip.owned[j] & (pairs["hopes"][j] & HOPEFUL != 0))
    return np.int64(size)  # type: ignore


@pasted
def drop_known(
    vocabulary: Vocabulary,
    rules: Rules,
    bounds: Bounds,
    own: int,
    left: int,
    strip: Strip,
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
