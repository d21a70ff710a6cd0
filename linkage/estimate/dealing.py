"""The E-step: dealing each pattern's pairs to the classes.

EM moves only sizes and outcomes, so patterns that differ only in rarity move together. They form
a *kind*, and there are far fewer kinds than patterns. A pattern's intensity in a class is what it
was at the start, times the growth of its kind.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from linkage.estimate.evidence import Patterns
from linkage.estimate.mixture import Mixture, posterior
from udfs.compare.levels import RARITIES
from udfs.compare.tables import add_cells, count_cells
from udfs.hashing import hash_rows, number_hashes

MOST_GROWTH = 300.0  # in logs, either way: it keeps the products finite


class Dealt(NamedTuple):
    sizes: np.ndarray  # (scopes, classes)
    outcomes: list[np.ndarray]  # for each factor (rows, outcomes)
    objective: float


class Dealer:
    """For mixtures that have the classes, parents and rarities of the first."""

    def __init__(self, first: Mixture, patterns: Patterns, background: np.ndarray | None) -> None:
        classes, self.counts = len(first.classes), patterns.counts
        outcomes = patterns.states // RARITIES
        numbers, examples = _number_kinds(outcomes, patterns.scopes)
        self.scopes, of_kind = patterns.scopes[examples], outcomes.take(examples, axis=1)
        self.cells = [(patterns.rows(f.parents)[examples], of_kind[f.field]) for f in first.factors]
        self.first_logs = self._logs(first)

        logs = first.log_intensities(patterns)
        shares, totals = posterior(logs if background is None else np.vstack([logs, background]))
        self.first_objective = (self.counts * totals).sum()
        self.background = 0.0 if background is None else shares[-1]
        columns = numbers[:, None] + len(examples) * np.arange(classes, dtype=np.int32)
        starts = classes * np.arange(len(patterns) + 1, dtype=np.int32)
        self.shares = csr_array(
            (shares[:classes].T.ravel(), columns.ravel(), starts),
            (len(patterns), self.first_logs.size),
        )

    def deal(self, mixture: Mixture) -> Dealt:
        """The objective is the sum, over the pairs, of the log of their intensity."""
        growth = np.exp((self._logs(mixture) - self.first_logs).clip(-MOST_GROWTH, MOST_GROWTH))
        totals = self.shares @ growth.ravel() + self.background
        pairs = growth * (self.shares.T @ (self.counts / totals)).reshape(growth.shape)
        tables = _blank_tables(mixture)
        for of_class, cls in zip(pairs, mixture.classes, strict=True):
            for number in cls.factors:
                count_cells(tables[number], of_class, *self.cells[number], 0)
        sizes = [np.bincount(self.scopes, of_class, len(mixture.sizes)) for of_class in pairs]
        return Dealt(
            np.array(sizes, np.float64).T,
            [table[:, :-1] for table in tables],
            self.first_objective + (self.counts * np.log(totals)).sum(),
        )

    def _logs(self, mixture: Mixture) -> np.ndarray:
        """(classes, kinds) log of size times the likelihood of the outcomes."""
        tables = _blank_tables(mixture)
        for table, factor in zip(tables, mixture.factors, strict=True):
            np.log(np.maximum(factor.outcomes, 1e-300), out=table[:, :-1])
        logs = np.log(mixture.sizes).T.take(self.scopes, axis=1)
        for of_class, cls in zip(logs, mixture.classes, strict=True):
            for number in cls.factors:
                add_cells(of_class, tables[number], *self.cells[number])
        return logs


def _number_kinds(outcomes: np.ndarray, scopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pattern's kind, and a pattern of each kind."""
    rows = np.empty((len(scopes), len(outcomes) + 1), np.uint16)
    rows[:, :-1], rows[:, -1] = outcomes.T, scopes
    return number_hashes(hash_rows(rows))


def _blank_tables(mixture: Mixture) -> list[np.ndarray]:
    """Each has a last column for a missing value."""
    return [np.zeros((len(f.outcomes), f.outcomes.shape[1] + 1)) for f in mixture.factors]
