"""The Fellegi-Sunter decision: link, possible link or non-link."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from udfs.block.scopes import Scopes
from udfs.records import renumber
from udfs.resolve.assignment import assign, assign_greedily
from udfs.resolve.rivals import best_rival, weigh_rivals

DECISIONS = ("non_link", "possible", "link")
NON_LINK, POSSIBLE, LINK = range(3)
CERTAIN = 300.0  # bits added for a deterministic key: more than any model gives


class Threshold(NamedTuple):
    """In bits, which do not saturate as probabilities do."""

    bits: float
    on_odds: bool  # on a pair's log2 odds, or else on its weight

    def reached(self, weights: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        return (log_odds if self.on_odds else weights) >= self.bits

    def as_weight(self, prior_weights: np.ndarray) -> np.ndarray:
        return self.bits - prior_weights * self.on_odds


class Edges(NamedTuple):
    """Pairs between numbered records."""

    left: np.ndarray
    right: np.ndarray
    sources: np.ndarray  # (records,)
    weights: np.ndarray
    forced: np.ndarray  # agree on a deterministic key


class Decided(NamedTuple):
    log_odds: np.ndarray
    decisions: np.ndarray
    exclusive: np.ndarray  # one end or both is in a unique source


@dataclass(frozen=True)
class Rule:
    scopes: Scopes
    prior_weights: np.ndarray  # (scopes,) log2 odds for two records with no other partner
    link: Threshold
    possible: Threshold
    margin: float  # a link is this many times as probable as its best rival
    greedy: bool

    def scope_of(self, edges: Edges) -> np.ndarray:
        return self.scopes.between[edges.sources[edges.left], edges.sources[edges.right]]

    def unique_bits(self, sources: np.ndarray) -> np.ndarray:
        """For each record, the bit of its source if that is unique."""
        return np.array(self.scopes.unique)[sources] << sources.astype(np.int64)

    def decide(self, edges: Edges) -> Decided:
        prior = self.prior_weights[self.scope_of(edges)]
        alone = edges.weights + prior + CERTAIN * edges.forced
        left, right, exclusive = self._places(edges)
        log_odds, linked = alone, np.ones(len(alone), np.bool_)
        if exclusive.any():
            log_odds = weigh_rivals(left, right, alone)
            gain = self._gains(edges, prior, alone)
            linked = (assign_greedily if self.greedy else assign)(left, right, gain)
            # The greedy rule knows only each pair's own odds.
            standing = alone if self.greedy else -np.logaddexp2(0, -log_odds)
            rival = best_rival(left, right, standing)
            linked &= (np.abs(standing - rival) if self.greedy else standing - rival) >= np.log2(
                self.margin
            )
        linked &= edges.forced | self.link.reached(edges.weights, log_odds)
        possible = edges.forced | self.possible.reached(edges.weights, log_odds)
        # However many records tie for a place, each of them is a possible link.
        if exclusive.any():
            tied = best_rival(left, right, log_odds) - log_odds < np.log2(self.margin)
            possible |= tied & self.link.reached(edges.weights, alone) & (log_odds > -20)
        return Decided(log_odds, np.where(linked, LINK, possible).astype(np.int8), exclusive)

    def _gains(self, edges: Edges, prior: np.ndarray, alone: np.ndarray) -> np.ndarray:
        """Every pair that could pass the threshold has some gain.

        Below even odds it is slight, or a low threshold would trade a sure link for two poor ones.
        """
        bar = np.maximum(self.link.as_weight(prior) + prior, 0)
        gain = np.clip(alone - bar, 0, 2 * CERTAIN) + 1e-6 * (1 + probability(alone))
        return gain * (edges.forced | self.link.reached(edges.weights, alone))

    def _places(self, edges: Edges) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The place that each end offers. Facing a source that is not unique, it is private."""
        unique, ends = np.array(self.scopes.unique), np.column_stack([edges.left, edges.right])
        facing, shared = edges.sources[ends[:, ::-1]], len(edges.sources) * len(unique)
        private = shared + np.arange(ends.size).reshape(-1, 2)
        places = np.where(unique[facing], ends * len(unique) + facing, private)
        numbers = renumber(places.ravel().astype(np.int32), shared + ends.size)[0]
        left, right = numbers.reshape(-1, 2).T.astype(np.int64, order="C")
        return left, right, unique[facing].any(axis=1)


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp2(-np.logaddexp2(0, -log_odds))
