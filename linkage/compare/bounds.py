"""The most that each field can add to a weight, so that the kernel can drop pairs without loss.

A weight is at most log2 of the sum over match classes of share * P(class) / P(chance), less log2 of
chance's share. Each class's ratio is a sum over fields, bounded here one field at a time.
"""

import numpy as np

from linkage.estimate.model import LEAST_LOG, Model, Table
from udfs.compare.levels import GROUPS, RARITIES, Comparison, Group, Measure
from udfs.compare.screen import EQUAL, FAR, NEAR, Bounds
from udfs.compare.signatures import is_screened

SLACK = 0.01  # bits, for single-precision sums


def bound_weights(model: Model, floors: np.ndarray, spared: np.ndarray) -> Bounds:
    """Pairs at or above their scope's floor survive, and all those of the `spared` passes."""
    classes = (0, model.match_classes - 1)
    gains = np.stack([_gains(model, cls) for cls in classes], axis=-1)
    shares = model.weights.shares
    # A sum of two terms is at most twice the larger.
    needs = (
        floors[:, None] + shares[:, -1:] - shares[:, classes] - np.log2(len(set(classes))) - SLACK
    )
    needs = np.where(spared[:, None, None], -np.inf, needs)
    return Bounds(np.ascontiguousarray(gains, np.float32), np.ascontiguousarray(needs, np.float32))


def _gains(model: Model, cls: int) -> np.ndarray:
    """(fields, RARITIES, 3)"""
    comparisons = model.fields.comparisons
    best, surplus = [], np.zeros((len(comparisons), GROUPS))
    for field in range(len(comparisons)):
        parents, ratios = _ratios(model.table(cls, field), model.table(-1, field))
        ratios = np.where(_possible(model, field), ratios, LEAST_LOG)
        # Assume that the parents do not agree. What their agreement could add is charged to them,
        # which matters to few pairs.
        quiet = ratios[(slice(Group.WEAK, None),) * len(parents)]
        close = comparisons[field].state_groups <= Group.NEAR  # these are few anyway
        most, most_if_quiet = (r.reshape(-1, len(close)).max(axis=0) for r in (ratios, quiet))
        best.append(np.where(close, most, most_if_quiet))
        excess = (ratios - best[-1]).max(axis=-1)
        # When several parents agree, the one that matters most alone pays for them all.
        order = sorted(range(len(parents)), key=lambda axis: _loudest(excess, axis, set()).max())
        for turn, axis in enumerate(order):
            surplus[parents[axis], : Group.WEAK] += _loudest(excess, axis, set(order[:turn]))
    gains = [
        _by_screening(c, best[f] + surplus[f, c.state_groups]) for f, c in enumerate(comparisons)
    ]
    return np.array(gains).reshape(len(comparisons), RARITIES, 3)


def _loudest(excess: np.ndarray, axis: int, free: set[int]) -> np.ndarray:
    """The most excess when one parent agrees exactly, and nearly. Only `free` others may agree."""
    chosen = [slice(None if other in free else Group.WEAK, None) for other in range(excess.ndim)]
    chosen[axis] = slice(Group.WEAK)
    return np.moveaxis(excess[tuple(chosen)], axis, 0).reshape(2, -1).max(axis=1, initial=0)


def _possible(model: Model, field: int) -> np.ndarray:
    """(states,) without those of a rarity that no value has."""
    comparison, common = model.fields.comparisons[field], model.fields.values[field]
    present = np.isin(np.arange(RARITIES), [0, *(np.unique(common.magnitudes) - common.floor)])
    by_level = np.where(comparison.level_has_rarity[:, None], present, np.arange(RARITIES) == 0)
    return np.append(np.repeat(by_level, comparison.variants, axis=0), True)


def _ratios(own: Table, chance: Table) -> tuple[list[int], np.ndarray]:
    """Both tables' parents, and the log ratio for each of their groups and each state."""
    parents = sorted({*own.parents, *chance.parents})

    def spread(table: Table) -> np.ndarray:
        logs = table.logs.reshape(*[GROUPS] * len(table.parents), -1)
        logs = logs.transpose(*np.argsort(table.parents), len(table.parents))
        return np.expand_dims(logs, [n for n, p in enumerate(parents) if p not in table.parents])

    return parents, spread(own) - spread(chance)


def _by_screening(comparison: Comparison, best: np.ndarray) -> np.ndarray:
    """(RARITIES, 3) from each state's bound, by what signatures can tell and one value's rarity."""
    by_level = best[:-1].reshape(-1, comparison.variants, RARITIES).max(axis=1)
    # A state has the rarity of the commoner value, so at least that of either.
    at_least = np.maximum.accumulate(by_level[:, ::-1], axis=1)[:, ::-1]
    at_least = np.where(comparison.level_has_rarity[:, None], at_least, by_level[:, :1])
    straight = np.array(
        [tests[0].measure != Measure.SWAPPED for tests in comparison.levels], np.bool_
    )
    screened = np.array([is_screened(t, comparison.reading) for t in comparison.levels], np.bool_)
    gains = np.empty((RARITIES, 3))
    gains[:, EQUAL] = by_level[0]
    for column, reachable in ((NEAR, straight), (FAR, straight & ~screened)):
        near = at_least[1:-1][reachable].max(axis=0, initial=LEAST_LOG)
        gains[:, column] = np.maximum(near, at_least[-1])
    return gains
