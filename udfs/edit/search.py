"""The heuristic in front of the integer program: cover failed edits, cheapest cover first.

Covering the explicit edits is not enough, so each cover is tried against the edits implied by
eliminating its fields, and grows by a field of one that still fails. The implied edits depend on
the cover alone, so records share them.
"""

import heapq
import math
from functools import lru_cache

import numpy as np

from udfs.edit.edits import Edits
from udfs.edit.implied import TooManyEdits, eliminate
from udfs.edit.rows import interval, narrowest_failure, record_passes

MOST_COVERS = 2_000  # tried for one record
MOST_COMBINATIONS = 100_000  # of the free categories' values

Cover = tuple[int, ...]


class GaveUp(Exception):
    """The search met one of its limits, and the integer program must decide."""


class Search:
    """Finds and fills covers for the records of one set of edits."""

    def __init__(self, edits: Edits) -> None:
        self.edits = edits
        self.costs = [field.cost for field in edits.fields]
        self.movable = np.array([not field.fixed for field in edits.fields])
        self._split = lru_cache(maxsize=4_096)(self._by_kind)
        self._projection = lru_cache(maxsize=4_096)(self._project)

    def cover(self, record: np.ndarray, suspicion: np.ndarray) -> Cover | None:
        """The cheapest fields to change, or None. Among equals, the most suspicious."""
        first = tuple(np.isnan(record).nonzero()[0].tolist())
        doubts = suspicion.tolist()
        queue, seen = [(0.0, 0.0, first)], {first}
        for _ in range(MOST_COVERS):
            if not queue:
                return None
            *_, cover = heapq.heappop(queue)
            blamed = self._blame(record, cover)
            if blamed is None:
                return cover
            for field in (blamed & self.movable).nonzero()[0].tolist():
                if (larger := tuple(sorted({*cover, field}))) not in seen:
                    seen.add(larger)
                    cost = round(sum(self.costs[member] for member in larger), 9)
                    heapq.heappush(queue, (cost, -sum(doubts[field] for field in larger), larger))
        raise GaveUp

    def fill(self, record: np.ndarray, cover: Cover, wish: np.ndarray) -> np.ndarray:
        """Give each field in turn the value nearest its wish that leaves the rest feasible."""
        numbers, categories = self._split(cover)
        record = _without(record, cover)
        if categories:
            edits = self._implied(numbers)
            choices = np.argwhere(_open_values(edits, _threats(edits, record), categories))
            record[list(categories)] = choices[(choices != wish[list(categories)]).sum(1).argmin()]
        for position in reversed(range(len(numbers))):
            field = numbers[position]
            record[field] = _nearest(self._implied(numbers[:position]), record, field, wish[field])
        if not record_passes(self.edits.rows, record):  # such as when no whole number fits
            raise GaveUp
        return record

    def _blame(self, record: np.ndarray, cover: Cover) -> np.ndarray | None:
        """Fields of which one more must change, or None if the cover is enough."""
        numbers, categories = self._split(cover)
        edits, record = self._implied(numbers), _without(record, cover)
        threatened, narrowest = narrowest_failure(edits.rows, record)
        if not threatened:
            return None
        if narrowest >= 0:
            return edits.enters[narrowest]
        threats = _threats(edits, record)
        escapes = _open_values(edits, threats, categories).any()
        return None if escapes else edits.enters[threats].any(axis=0)

    def _by_kind(self, cover: Cover) -> tuple[Cover, Cover]:
        """Its numbers, and its categories."""
        fields = self.edits.fields
        numbers = tuple(field for field in cover if not fields[field].values)
        return numbers, tuple(field for field in cover if fields[field].values)

    def _implied(self, numbers: Cover) -> Edits:
        edits = self._projection(numbers)
        if edits is None:
            raise GaveUp
        return edits

    def _project(self, numbers: Cover) -> Edits | None:
        """Failure is returned and not raised, so that it is remembered too."""
        if not numbers:
            return self.edits
        try:
            return eliminate(self._implied(numbers[:-1]), numbers[-1])
        except TooManyEdits:
            return None


def _without(record: np.ndarray, cover: Cover) -> np.ndarray:
    record = record.copy()
    for field in cover:  # for a few, quicker than indexing by a list
        record[field] = np.nan
    return record


def _threats(edits: Edits, record: np.ndarray) -> np.ndarray:
    """The rows that fail unless a free category leaves their set."""
    return edits.threatens(record[None])[0].nonzero()[0]


def _open_values(edits: Edits, threats: np.ndarray, categories: Cover) -> np.ndarray:
    """An axis for each free category: the combinations of values that escape every threat."""
    shape = [len(edits.fields[field].values) for field in categories]
    if math.prod(shape) > MOST_COMBINATIONS:
        raise GaveUp
    grid = np.ones(shape, bool)
    for sets in edits.sets[threats]:
        grid[np.ix_(*(sets[edits.span(field)] for field in categories))] = False
    return grid


def _nearest(edits: Edits, record: np.ndarray, field: int, wish: float) -> float:
    """The value nearest the wish in the interval that the known fields leave to this one."""
    low, high = interval(edits.rows, record, field)
    if (decimals := edits.fields[field].decimals) is None:
        return min(max(wish, low), high)
    steps = 10.0**decimals
    low, high = np.ceil(low * steps - 1e-6), np.floor(high * steps + 1e-6)
    return min(max(round(float(wish) * steps), low), high) / steps
