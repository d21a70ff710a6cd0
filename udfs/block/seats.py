"""Seats: where a record sits in a pass, as one sortable integer.

    | block or tile: 52 bits | pass: 5 | two-sided tile: 1 | side: 1 | source: 5 |

Sorting seats brings each block together, split into runs by side and source. The first 32 bits are
always those of the block's key: its tag.
"""

from typing import Any

import numpy as np

from udfs.block.ownership import TAG, Rectangles
from udfs.block.parts import Pass, key_rows
from udfs.block.scopes import Scopes
from udfs.hashing import sort_hashes
from udfs.jit import compiled

SIDE, TWO_SIDED, PASS, BLOCK = 5, 6, 7, 12
SOURCE_MASK = (1 << SIDE) - 1
MOST_STRATA = 1024  # so that the number of a tile fits below the tag


def make_seats(blocks: np.ndarray, number: int, sources: np.ndarray) -> np.ndarray:
    return blocks.view(np.int64) >> BLOCK << BLOCK | number << PASS | sources


def in_tile(seats: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    return seats ^ tiles.astype(np.int64) << BLOCK


def take_side(seats: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Seats in a tile whose records meet only those on the other side."""
    return seats | 1 << TWO_SIDED | second.astype(np.int64) << SIDE


def find_rectangles(seats: np.ndarray, scopes: Scopes, passes: tuple[Pass, ...]) -> Rectangles:
    """The runs to compare. `records` gives rows of `seats`, without those that meet nobody."""
    order, seats = sort_hashes(seats)
    spans, numbers, scope, used = _pair_runs(seats, scopes.between)
    tags = (seats[spans[:, 0]].view(np.uint64) >> TAG).astype(np.uint32)
    position = np.concatenate([[0], np.cumsum(used)])
    records = order[used].astype(np.int32)
    return Rectangles(position[spans], numbers, scope, records, tags, key_rows(passes))


@compiled
def _pair_runs(
    seats: np.ndarray, between: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    starts = np.empty(len(seats) + 1, np.int64)
    runs = 0
    for row in range(len(seats)):
        if row == 0 or seats[row] != seats[row - 1]:
            starts[runs], runs = row, runs + 1
    starts[runs] = len(seats)
    found = [(0, 0, 0)][:0]
    for left in range(runs):
        a = seats[starts[left]]
        for right in range(left, runs):
            b = seats[starts[right]]
            if a >> TWO_SIDED != b >> TWO_SIDED:
                break
            scope: Any = np.int64(between[a & SOURCE_MASK, b & SOURCE_MASK])
            same_side = a >> TWO_SIDED & 1 and a >> SIDE == b >> SIDE
            if scope >= 0 and not same_side and starts[right + 1] - starts[left] > 1:
                found.append((left, right, scope))
    spans, used = np.empty((len(found), 4), np.int64), np.zeros(len(seats), np.bool_)
    passes, scopes = np.empty(len(found), np.int16), np.empty(len(found), np.int16)
    for number, (left, right, scope) in enumerate(found):
        passes[number], scopes[number] = seats[starts[left]] >> PASS & 31, scope
        for column, run in enumerate((left, right)):
            spans[number, 2 * column], spans[number, 2 * column + 1] = starts[run], starts[run + 1]
            used[starts[run] : starts[run + 1]] = True
    return spans, passes, scopes, used
