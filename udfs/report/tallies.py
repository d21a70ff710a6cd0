"""What the report needs to know of one bucket's pairs and clusters.

Every tally is a flat array of rows of integers, whose first columns are a key and whose others add
up over buckets. Probabilities are counted in UNITs, so that the order of addition cannot matter.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from udfs.block.scopes import MAX_SOURCES
from udfs.compare.groups import MOST_GROUPS
from udfs.report.counting import (
    UNIT,
    WIDEST_ODDS,
    WIDEST_WEIGHT,
    count_marks,
    count_pairs,
    count_records,
    mark_best,
    place_marks,
)
from udfs.resolve.decisions import Edges, Rule

Columns = dict[str, np.ndarray]

SLOTS = 1 << (3 * MOST_GROUPS).bit_length()  # of the hash table of a column's groups
# For each tally, the columns of its key and then those that add up.
COLUMNS = {
    "by_weight": (("bin",), ("pairs", "links", "possible", "matches", "best", "best_matches")),
    "by_odds": (("bin",), ("pairs", "matches")),
    "by_passes": (("passes",), ("links", "matches")),
    "by_size": (("size",), ("clusters",)),
    "by_source": (("source",), ("linked",)),
    "by_group": (("part", "source", "key"), ("linked",)),
}


def report_tally(
    table: pa.Table,
    order: np.ndarray,
    edges: Edges,
    log_odds: np.ndarray,
    decisions: np.ndarray,
    labels: np.ndarray,
    rule: Rule,
) -> dict[str, np.ndarray]:
    """`edges` are the rows of `table` taken in `order`, and `labels` their records' clusters."""
    of_pairs = pair_tally(edges, log_odds, decisions, table["passes"].to_numpy().take(order), rule)
    others, marks = np.zeros(len(labels), np.int32), np.empty(len(labels), np.int8)
    by_size, by_mark = np.zeros(len(labels) + 2, np.int32), np.zeros(MAX_SOURCES + 1, np.int64)
    count_records(labels, edges.sources, others, marks, by_size, by_mark)
    of_records = {
        "by_size": _rows(by_size[2 : others.max(initial=0) + 2, None], 2),
        "by_source": _rows(by_mark[1:, None], 0),
        "by_group": _by_group(table, order, edges, marks),
    }
    return of_pairs | {name: rows.ravel() for name, rows in of_records.items()}


def combine(
    tallies: Sequence[Mapping[str, Any]], signs: Sequence[int] = ()
) -> dict[str, list[int]]:
    """Several tallies as one. A sign of -1 takes a tally away."""
    combined = {}
    for name, (keys, amounts) in COLUMNS.items():
        split, parts = len(keys), [np.zeros((0, len(keys) + len(amounts)), np.int64)]
        for tally, sign in zip(tallies, signs or [1] * len(tallies), strict=True):
            parts.append(np.array(tally.get(name, []), np.int64).reshape(-1, split + len(amounts)))
            parts[-1][:, split:] *= sign
        rows = np.concatenate(parts)
        distinct, numbers = np.unique(rows[:, :split], axis=0, return_inverse=True)
        sums = np.zeros((len(distinct), len(amounts)), np.int64)
        np.add.at(sums, numbers.ravel(), rows[:, split:])
        combined[name] = np.hstack([distinct, sums])[sums.any(axis=1)].ravel().tolist()
    return combined


def totals(tallies: Sequence[Mapping[str, Any]]) -> dict[str, Columns]:
    """The named columns of each tally, in the order of its keys, with UNITs undone."""
    found = {}
    for name, flat in combine(tallies).items():
        names = [column for part in COLUMNS[name] for column in part]
        columns = zip(names, np.array(flat, np.int64).reshape(-1, len(names)).T, strict=True)
        found[name] = {n: c / UNIT if n.endswith("matches") else c for n, c in columns}
    return found


def pair_tally(
    edges: Edges, log_odds: np.ndarray, decisions: np.ndarray, passes: np.ndarray, rule: Rule
) -> dict[str, np.ndarray]:
    counted, best = np.ones(len(passes), np.bool_), np.zeros(len(passes), np.bool_)
    if all(rule.scopes.unique):  # only the calibration of one-to-one links asks for the best
        mark_best(edges, np.zeros(len(edges.sources), np.uint16), best)
    if not rule.scopes.counted.all():
        counted = rule.scopes.counted[rule.scope_of(edges)]
    by_weight = np.zeros((2 * WIDEST_WEIGHT + 1, 6), np.int64)
    by_odds = np.zeros((2 * WIDEST_ODDS + 1, 2), np.int64)
    by_passes = np.zeros((int(passes.max(initial=0)) + 1, 2), np.int64)
    count_pairs(edges, counted, log_odds, decisions, passes, best, by_weight, by_odds, by_passes)
    return {
        "by_weight": _rows(by_weight, -WIDEST_WEIGHT).ravel(),
        "by_odds": _rows(by_odds, -WIDEST_ODDS).ravel(),
        "by_passes": _rows(by_passes, 0).ravel(),
    }


def _rows(sums: np.ndarray, first_key: int) -> np.ndarray:
    """The rows that hold anything, each after its key."""
    used = np.flatnonzero(sums.any(axis=1))
    return np.column_stack([used + first_key, sums[used]])


def _by_group(table: pa.Table, order: np.ndarray, edges: Edges, marks: np.ndarray) -> np.ndarray:
    """Rows of (part, source, key, linked records). A column with too many groups has none."""
    rows, ends = [np.zeros((0, 4), np.int64)], np.empty((len(order), 2), np.int8)
    parts = sum(name.startswith("key_group") for name in table.column_names) // 2
    if parts:
        place_marks(edges, order, marks, ends)
    for part in range(parts):
        keys, counts = np.zeros(SLOTS, np.int64), np.zeros((SLOTS, MAX_SOURCES + 1), np.int64)
        sides = (table[f"key_group{part}_{side}"].to_numpy() for side in "lr")
        if all(count_marks(*own, keys, counts) for own in zip(sides, ends.T, strict=True)):
            slots, sources = np.nonzero(counts[:, 1:])
            found = [np.full(len(slots), part), sources, keys[slots], counts[slots, sources + 1]]
            rows.append(np.column_stack(found))
    return np.concatenate(rows)
