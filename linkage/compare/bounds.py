"""The most that each field can add to a weight, so that the kernel can drop pairs without loss.

A weight is at most log2 of the sum over match classes of share * P(class) / P(chance), less log2 of
chance's share. Each class's ratio is a sum over fields, bounded here one field at a time.
"""

import numpy as np

from linkage.estimate.model import LEAST_LOG, Model, Table
from udfs.block.parts import KeyPart, Pass
from udfs.compare.hopes import EQUAL, FAR, NEAR, Bounds
from udfs.compare.levels import GROUPS, RARITIES, Comparison, Group, Measure
from udfs.compare.signatures import UNSCREENED, is_screened, screen_of

SLACK = 0.01  # bits, for rounding
COMMONLY = 0.1  # share of strangers


def bound_weights(
    model: Model, passes: tuple[Pass, ...], floors: np.ndarray, spared: np.ndarray
) -> Bounds:
    """Pairs at or above their scope's floor survive, and all those of the `spared` passes."""
    comparisons, shares = model.fields.comparisons, model.weights.shares
    if not comparisons:
        return Bounds.none(len(passes), len(floors))
    sets = ([0], list(range(1, model.match_classes)) or [0])
    agreed = [
        {part.column for part in parts if type(part) is KeyPart and part.derivation is None}
        for parts in (*passes, ())
    ]
    # (sets, passes + 1, fields, most states)
    by_state = np.array(
        [[np.max([_gains(model, cls, a) for cls in s], axis=0) for a in agreed] for s in sets]
    )
    gains = np.stack(
        [_by_screening(c, by_state[:, :, f, : c.missing]) for f, c in enumerate(comparisons)], 2
    )
    # A sum of two terms is at most twice the larger.
    of_sets = np.array([np.logaddexp2.reduce(shares[:, s], axis=1) for s in sets])
    needs = floors + shares[:, -1] - of_sets - (model.match_classes > 1) - SLACK
    reach = np.abs(by_state).max(axis=(0, 1, 3)).sum() + 1
    needs = np.where(np.append(spared, True)[:, None], -reach, needs[:, None].clip(-reach, reach))
    unit = 2 * reach / 32_000
    screens = [
        [UNSCREENED if f in own else screen_of(c) for f, c in enumerate(comparisons)]
        for own in agreed
    ]
    return Bounds(
        _hopes(2**15 - needs / unit),
        _hopes(gains / unit),
        _hopes(by_state / unit),
        np.array(screens, np.int8),
    )


def _hopes(amounts: np.ndarray) -> np.ndarray:
    """(2, ...) amounts, rounded up and packed."""
    low, high = np.ceil(amounts).astype(np.int64)
    return np.ascontiguousarray((low + (high << 16)).astype(np.uint32))


def _gains(model: Model, cls: int, agreed: set[int]) -> np.ndarray:
    """(fields, most states) among the pairs that agree exactly on the `agreed` fields."""
    comparisons = model.fields.comparisons
    gains = np.full(model.weights.groups.shape, LEAST_LOG)
    surplus = np.zeros((len(comparisons), GROUPS))
    for field, comparison in enumerate(comparisons):
        parents, ratios = _ratios(model.table(cls, field), model.table(-1, field))
        ratios = ratios[tuple(Group.EXACT if p in agreed else slice(None) for p in parents)]
        parents, groups = [p for p in parents if p not in agreed], comparison.state_groups
        possible = _possible(model, field) & ((groups == Group.EXACT) | (field not in agreed))
        ratios = np.where(possible, np.maximum(ratios, LEAST_LOG), LEAST_LOG)
        # For a state that most pairs have, assume that the parents do not agree. What their
        # agreement could add is charged to them, which matters to few pairs.
        quiet = ratios[(slice(Group.WEAK, None),) * len(parents)]
        most, most_if_quiet = (r.reshape(-1, len(groups)).max(axis=0) for r in (ratios, quiet))
        unusual = (groups <= Group.NEAR) | _agrees_commonly(model, field)
        best = np.where(unusual & (field not in agreed), most, most_if_quiet)
        gains[field, : len(best)], excess = best, (ratios - best).max(axis=-1)
        # When several parents agree, the one that matters most alone pays for them all.
        order = sorted(range(len(parents)), key=lambda axis: _loudest(excess, axis, set()).max())
        for turn, axis in enumerate(order):
            surplus[parents[axis], : Group.WEAK] += _loudest(excess, axis, set(order[:turn]))
    return gains + np.take_along_axis(surplus, model.weights.groups.astype(np.intp), axis=1)


def _agrees_commonly(model: Model, field: int) -> bool:
    exact = model.fields.comparisons[field].state_groups == Group.EXACT
    return bool(np.exp2(model.table(-1, field).logs[-1, exact]).sum() > COMMONLY)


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
    """From (..., states) bounds to (..., RARITIES, 3), by one value's rarity and the screen."""
    by_level = best.reshape(*best.shape[:-1], -1, comparison.variants, RARITIES).max(axis=-2)
    # A state has the rarity of the commoner value, so at least that of either.
    at_least = np.maximum.accumulate(by_level[..., ::-1], axis=-1)[..., ::-1]
    at_least = np.where(comparison.level_has_rarity[:, None], at_least, by_level[..., :1])
    straight = np.array(
        [False, *(t[0].measure != Measure.SWAPPED for t in comparison.levels), True]
    )
    screened = [False, *(is_screened(t, comparison.reading) for t in comparison.levels), False]
    gains = np.empty((*best.shape[:-1], RARITIES, 3))
    gains[..., EQUAL] = by_level[..., 0, :]
    gains[..., NEAR] = at_least[..., straight, :].max(axis=-2)
    gains[..., FAR] = at_least[..., straight & ~np.array(screened), :].max(axis=-2)
    return gains
