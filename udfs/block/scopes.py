"""Where pairs are sought: between any two sources, and within each source that is not unique."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

MAX_SOURCES = 32


@dataclass(frozen=True)
class Scopes:
    unique: tuple[bool, ...]  # for each source

    @cached_property
    def sources(self) -> list[tuple[int, int]]:
        """The two sources of each scope."""
        count = len(self.unique)
        pairs = ((a, b) for a in range(count) for b in range(a, count))
        return [(a, b) for a, b in pairs if a != b or not self.unique[a]]

    @cached_property
    def between(self) -> np.ndarray:
        """(sources, sources) the scope of a pair, or -1 where none is sought."""
        table = np.full((len(self.unique), len(self.unique)), -1, np.int16)
        for scope, (a, b) in enumerate(self.sources):
            table[a, b] = table[b, a] = scope
        return table

    def pairs(self, sizes: np.ndarray) -> np.ndarray:
        """(..., sources) numbers of records to (..., scopes) numbers of pairs."""
        a, b = np.array(self.sources, np.int64).reshape(-1, 2).T
        left, right = sizes[..., a].astype(np.int64), sizes[..., b].astype(np.int64)
        return np.where(a == b, left * (left - 1) // 2, left * right)

    def strangers(self, sizes: np.ndarray) -> np.ndarray:
        """(..., sources) numbers of records to (...) pairs within a unique source: no matches."""
        own = sizes[..., list(self.unique)].astype(np.int64)
        return (own * (own - 1) // 2).sum(axis=-1)

    @cached_property
    def counted(self) -> np.ndarray:
        """(scopes,) whether links count in error figures: with several sources, only across."""
        return np.array([a != b or len(self.unique) == 1 for a, b in self.sources], np.bool_)
