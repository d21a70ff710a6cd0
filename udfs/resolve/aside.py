"""Deciding the pairs that take no part in clustering."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from udfs.parcels import Parcel
from udfs.report.tallies import pair_tally
from udfs.resolve.decisions import CERTAIN, LINK, NON_LINK, POSSIBLE, Edges, probability
from udfs.resolve.hubs import DOUBTFUL, KEYED
from udfs.resolve.resolver import Resolver, shown_pairs
from udfs.resolve.results import look_up

NO_CLUSTERS = {"linked_pairs": 0, "merged_records": 0, "largest_cluster": 1, "barely_held": [0, 0]}


@dataclass(frozen=True)
class Aside:
    """Emits "pairs", and for those taken from giant components, what was "cut"."""

    resolver: Resolver

    def never_linked(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        """For "non-links" and "weak" pairs."""
        for kind, table, _ in parcels:
            log_odds, possible = self._weigh(table)
            yield self._pairs(table, log_odds, possible)
            if kind == "weak":
                lost = self.resolver.strength(table) >= 0
                yield _cut(possible.sum(), lost.sum(), self._matches(table).sum())

    def spare(
        self, parcels: Iterator[Parcel], members: pa.Table | None, links_cut: bool
    ) -> Iterator[Parcel]:
        """Decide by the clusters of the hubs, which are the `members`. Emits a "tally" too."""
        for _, table, _ in parcels:
            (log_odds, possible), grades = self._weigh(table), self.resolver.grade(table)
            together = _clusters(table["key_l"], members) == _clusters(table["key_r"], members)
            strong = grades != DOUBTFUL
            decisions = np.where(together & strong, LINK, together | possible).astype(np.int8)
            yield self._pairs(table, log_odds, decisions)
            # Evidence between clusters overrules a link, unless cutting links kept them unheard.
            heard = self.resolver.on_evidence and not links_cut
            lost = ~together & (grades >= KEYED if heard else strong)
            yield _cut(0, lost.sum(), 0)
            yield self._tally(table, log_odds, decisions, together, lost)

    def _tally(
        self,
        table: pa.Table,
        log_odds: np.ndarray,
        decisions: np.ndarray,
        together: np.ndarray,
        lost: np.ndarray,
    ) -> Parcel:
        rule, by_pair = self.resolver.rule, not self.resolver.on_evidence  # or else by record
        counted = rule.scopes.counted[self.resolver.scopes(table)]
        tally = NO_CLUSTERS | {
            "links": int((decisions == LINK).sum()),
            "possible_links": int((decisions == POSSIBLE).sum()),
            "implied_pairs": -int((counted & together).sum()),
            "false_pairs": probability(-log_odds[counted & together & by_pair]).sum(),
            "missed_pairs": probability(log_odds[counted & (lost | ~together & by_pair)]).sum(),
        }
        passes = table["passes"].to_numpy().copy()  # Numba would compile anew for a read-only one
        of_pairs = pair_tally(self._edges(table), log_odds, decisions, passes, rule)
        return Parcel("tally", pa.Table.from_pylist([tally | of_pairs]))

    def _weigh(self, table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        """The log odds, and whether they make a possible link."""
        rule, weights = self.resolver.rule, table["weight"].to_numpy()
        log_odds = weights + rule.prior_weights[self.resolver.scopes(table)]
        forced = self.resolver.forced(table)
        return log_odds + CERTAIN * forced, rule.possible.reached(weights, log_odds) | forced

    def _matches(self, table: pa.Table) -> np.ndarray:
        """Their rivals are unknown, so the odds are those of any two records."""
        scopes = self.resolver.scopes(table)
        matches = probability(table["weight"].to_numpy() + self.resolver.plain_priors[scopes])
        return matches * self.resolver.rule.scopes.counted[scopes]

    def _pairs(self, table: pa.Table, log_odds: np.ndarray, decisions: np.ndarray) -> Parcel:
        shown = np.flatnonzero((decisions != NON_LINK) | self.resolver.with_non_links)
        return Parcel("pairs", shown_pairs(table, shown, log_odds[shown], decisions[shown]))

    def _edges(self, table: pa.Table) -> Edges:
        """As if no two shared a record."""
        left, right = np.arange(2 * len(table)).reshape(2, -1)
        sources = np.append(table["source_l"].to_numpy(), table["source_r"].to_numpy())
        weights = table["weight"].to_numpy().copy()
        return Edges(left, right, sources.astype(np.int8), weights, self.resolver.forced(table))


def _cut(possible_links: int, links: int, matches: float) -> Parcel:
    cut = {"possible_links": int(possible_links), "links": int(links), "matches": float(matches)}
    return Parcel("cut", pa.Table.from_pylist([cut]))


def _clusters(keys: pa.ChunkedArray, members: pa.Table | None) -> np.ndarray:
    """A cluster is named by the key of its first record, which is not listed as a member."""
    if members is None:
        return keys.to_numpy()
    return look_up(keys.to_numpy(), members["key"], members["cluster"])
