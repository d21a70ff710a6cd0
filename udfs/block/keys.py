"""Blocking keys: hashes for each record and pass, and zero where any part is missing."""

from functools import cache

import numpy as np

from udfs.block.derivations import derived_hashes
from udfs.block.ownership import TAG
from udfs.block.parts import AnyOf, KeyPart, Part, Pass, ResidualPass, Unordered, Words, key_rows
from udfs.block.words import word_keys
from udfs.hashing import GOLDEN, mix, scramble
from udfs.jit import compiled
from udfs.records import Records


def pass_keys(records: Records, passes: tuple[Pass, ...]) -> np.ndarray:
    """(rows, records) uint64. A pass has one row, or several as `key_rows` says."""

    @cache
    def hashes_of(part: Part) -> np.ndarray:
        """(the part's keys, records)"""
        match part:
            case AnyOf(members):
                return np.vstack([hashes_of(member) for member in members])
            case Unordered(members):
                each = np.vstack([hashes_of(member) for member in members])
                return np.sum(list(map(mix, each)), axis=0)[None] * each.all(axis=0)
            case Words():
                return word_keys(records, part)
            case KeyPart(column, derivation):
                of_values = derived_hashes(records.columns[column], derivation)
                return of_values.take(records.columns[column].codes)[None]

    starts = key_rows(passes)
    keys = np.zeros((starts[-1], len(records)), np.uint64)
    for parts, start, end in zip(passes, starts, starts[1:], strict=False):
        choices = np.ndindex(*(len(hashes_of(part)) for part in parts))
        for row, choice in zip(keys[start:end], choices, strict=True):
            for number, (part, chosen) in enumerate(zip(parts, choice, strict=True)):
                _extend(row, hashes_of(part)[chosen], number == 0)
        if not parts:
            keys[start] = mix(keys[start])
        if end - start > 1:
            _drop_repeats(keys[start:end])
    hashes_of.cache_clear()  # it refers to itself, so only the garbage collector would free it
    return keys


def shared_passes(
    keys: np.ndarray, passes: tuple[Pass, ...], left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """(pairs,) int32 with a bit for each pass that finds the pair of records."""
    bits, starts = np.zeros(len(left), np.int32), key_rows(passes)
    for number, parts in enumerate(passes):
        rows = keys[starts[number] : starts[number + 1]]
        others, found = rows.take(right, axis=1), np.zeros(len(left), np.bool_)
        for own in rows.take(left, axis=1):
            found |= (own != 0) & (own == others).any(axis=0)
        if isinstance(parts, ResidualPass):
            found &= bits == 0
        bits |= found.astype(np.int32) << number
    return bits


@compiled
def _extend(keys: np.ndarray, hashes: np.ndarray, first: bool) -> None:
    """Add a part to each key."""
    for row in range(len(keys)):
        complete = (hashes[row] != 0) & (first | (keys[row] != 0))
        key = scramble((keys[row] ^ hashes[row]) + GOLDEN)
        keys[row] = key if complete else np.uint64(0)


@compiled
def _drop_repeats(keys: np.ndarray) -> None:
    """No two keys of a record may have the same tag, or it would sit in one block twice."""
    for later in range(1, len(keys)):
        for earlier in range(later):
            for row in range(keys.shape[1]):
                a, b = keys[earlier, row], keys[later, row]
                keys[later, row] = np.uint64(0) if a != 0 and a >> TAG == b >> TAG else b
