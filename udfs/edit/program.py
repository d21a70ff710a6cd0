"""The integer programs: filling free fields, and finding the cheapest fields to free."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from udfs.edit.edits import Edits

MOST_NODES = 100_000  # a limit on work, since one on time would give different answers each run
MOST_CUTS = 200
MOST_STEPS = 10_000
REACH = 100.0  # how far a number may move, as a multiple of the record's and the edits' sizes


def complete(edits: Edits, record: np.ndarray, wish: np.ndarray) -> np.ndarray | None:
    """Fill the NaNs so that every edit passes, staying near `wish`. None if that is impossible."""
    free = np.isnan(record)
    start = np.where(free, wish, record)
    if not free.any():
        return record if edits.passes(record[None])[0] else None
    program = _Program(edits, start, free)
    filled = program.solve(distance=True)
    if filled is None or edits.passes(filled[None])[0]:
        return filled
    # The solver's tolerance lets a conditional edit leak. With the categories settled, none can.
    if (free & edits.is_category).any():
        return complete(edits, np.where(edits.is_category, filled, record), wish)
    return None


def cheapest_repair(edits: Edits, record: np.ndarray, wish: np.ndarray) -> np.ndarray | None:
    """The passing record that changes the cheapest set of fields, or None if there is none."""
    missing = np.isnan(record)
    start = np.where(missing, wish, record)
    movable = np.array([not field.fixed for field in edits.fields])
    program = _Program(edits, start, movable, coarse=True)
    program.low[program.changed[missing]] = 1
    for _ in range(MOST_CUTS):
        if program.solve(distance=False) is None:
            return None
        chosen = program.solution[program.changed] > 0.5
        repaired = complete(edits, np.where(chosen, np.nan, record), wish)
        if repaired is not None:
            return repaired
        # These fields sufficed only in fractions or within the solver's tolerance. Add all that
        # still do not suffice; then one of the rest must change.
        for field in np.flatnonzero(movable & ~chosen):
            chosen[field] = True
            chosen[field] = complete(edits, np.where(chosen, np.nan, record), wish) is None
        program.require(program.changed[~chosen], -1, -1)
    return None


class _Program:
    """Variables: a switch for each value, and each field's rise, fall and "changed" switch.

    A coarse program measures long ranges in large, fractional steps. That can only admit too
    much, whereas fine steps over a long range make the solver miss the optimum.
    """

    def __init__(
        self, edits: Edits, start: np.ndarray, free: np.ndarray, coarse: bool = False
    ) -> None:
        self.edits, self.start = edits, start
        count, values = len(edits.fields), edits.starts[-1]
        self.rise, self.fall, self.changed = values + np.arange(3 * count).reshape(3, count)
        self.step = np.array([10.0 ** -(field.decimals or 0) for field in edits.fields])
        self.reach = np.where(free & ~edits.is_category, _reach(edits, start), 0)
        relaxed = coarse & (self.reach > MOST_STEPS * self.step)
        self.step[relaxed] = self.reach[relaxed].max(initial=0) / MOST_STEPS
        self.low, self.high = np.zeros(values + 3 * count), np.ones(values + 3 * count)
        self.high[self.rise] = self.high[self.fall] = np.ceil(self.reach / self.step)
        self.high[self.changed] = free
        self.whole = np.ones(len(self.low))
        self.whole[self.rise] = self.whole[self.fall] = ~relaxed & [
            field.decimals is not None for field in edits.fields
        ]
        self.rows: list[np.ndarray] = []
        self.limits: list[float] = []
        self.solution = np.zeros(len(self.low))
        for field in range(count):
            self._add_field(field)
        settled = np.where(free, np.nan, start)[None]
        exceeds = edits.threatens(np.where(edits.is_category, np.nan, start)[None])[0]
        can_fail = exceeds | edits.terms[:, free].any(axis=1)
        for row in np.flatnonzero(edits.applies(settled)[0] & can_fail).tolist():
            self._add_edit(row, np.flatnonzero(edits.restricts[row] & free))

    def require(self, variables: np.ndarray, factors: np.ndarray | float, limit: float) -> None:
        """Add the constraint sum(factors * variables) <= limit."""
        row = np.zeros(len(self.low))
        row[variables] = factors
        self.rows.append(row)
        self.limits.append(limit)

    def solve(self, distance: bool) -> np.ndarray | None:
        """The record with the least distance from the start, or else the least cost of change."""
        fields = self.edits.fields
        objective = np.zeros(len(self.low))
        if distance:
            objective[self.rise] = objective[self.fall] = self.step
            objective[self.changed] = self.edits.is_category
            self.low[self.changed] = self.high[self.changed] * ~self.edits.is_category
        else:
            objective[self.changed] = [field.cost for field in fields]
        result = milp(
            objective,
            integrality=self.whole,
            bounds=Bounds(self.low, self.high),
            constraints=LinearConstraint(np.array(self.rows), ub=self.limits),
            options={"node_limit": MOST_NODES, "mip_rel_gap": 0.01 if distance else 0},
        )
        if result.x is None:
            return None
        self.solution = result.x
        record = self.start + (result.x[self.rise] - result.x[self.fall]) * self.step
        for index, field in enumerate(fields):
            if field.values:
                record[index] = result.x[self.edits.span(index)].argmax()
            elif not self.reach[index]:
                record[index] = self.start[index]
            elif field.decimals is not None:
                record[index] = record[index].round(field.decimals)
        return record

    def _add_field(self, field: int) -> None:
        if self.edits.is_category[field]:
            values = np.arange(self.edits.starts[field], self.edits.starts[field + 1])
            self.require(values, 1, 1)
            self.require(values, -1, -1)
            self.require(np.array([values[int(self.start[field])], self.changed[field]]), -1, -1)
        else:
            moves = np.array([self.rise[field], self.fall[field], self.changed[field]])
            self.require(moves, np.array([1, 1, -self.high[self.rise[field]]]), 0)

    def _add_edit(self, row: int, conditions: np.ndarray) -> None:
        """The linear part must hold, unless one of the free categories leaves its set."""
        edits, terms = self.edits, self.edits.terms[row]
        room = edits.bounds[row] - terms @ self.start
        relief = max(np.abs(terms) @ self.reach - room, 0)
        owner = np.repeat(np.arange(len(edits.fields)), np.diff(edits.starts))
        outside = np.flatnonzero(~edits.sets[row] & np.isin(owner, conditions))
        factors = [terms * self.step, -terms * self.step, np.full(len(outside), -relief)]
        unit = np.abs(factors[0]).max() or 1
        variables = np.concatenate([self.rise, self.fall, outside])
        self.require(variables, np.concatenate(factors) / unit, room / unit)


def _reach(edits: Edits, start: np.ndarray) -> np.ndarray:
    """How far each number may move: across its range if it has one, and otherwise generously."""
    sizes = np.abs(edits.terms)
    smallest = np.where(sizes > 0, sizes, np.inf).min(axis=1)
    needed = (sizes @ (np.abs(start) + 1) + np.abs(edits.bounds)) / smallest
    reach = np.full(len(start), REACH * needed.max(initial=1))
    is_limit = (edits.enters.sum(axis=1) == 1)[:, None]
    for field in np.flatnonzero(~edits.is_category):
        slope = np.where(is_limit[:, 0], edits.terms[:, field], 0)
        if (slope > 0).any() and (slope < 0).any():
            limits = edits.bounds[slope != 0] / slope[slope != 0]
            reach[field] = np.abs(limits - start[field]).max()
    return reach
