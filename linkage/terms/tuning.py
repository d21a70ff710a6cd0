"""Choosing a rule's thresholds from labelled pairs, and measuring it on terms it never saw."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from linkage.errors import InputError
from udfs.terms.rule import LEAST_STRING_SIM, PAPER_RULE, Evidence, Rule, compare
from udfs.terms.words import fold

Flags = NDArray[np.bool_]
Scores = NDArray[np.float64]

EDIT_SHARES = (0.0, 0.1, 0.15, 0.2, 0.25, 0.3)
MOST_THRESHOLDS = 500
MOST_FOLDS = 20


@dataclass(frozen=True)
class Accuracy:
    """Accepted pairs against their labels."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, accepted: Flags, matches: Flags) -> "Accuracy":
        hits, said, true = (int(flags.sum()) for flags in (accepted & matches, accepted, matches))
        return cls(hits / max(said, 1), hits / max(true, 1), 2 * hits / max(said + true, 1))


@dataclass(frozen=True)
class Labelled:
    """Pairs of a term and a word, each known to be a misspelling or not."""

    terms: NDArray[np.int64]  # numbered in sorted order
    evidence: Evidence
    matches: Flags

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str, bool]], language: str) -> "Labelled":
        rows = [(fold(term), fold(word), match) for term, word, match in pairs]
        names, terms = np.unique([term for term, _, _ in rows], return_inverse=True)
        matches = np.array([match for _, _, match in rows], bool)
        if len(names) < 3 or matches.all() or not matches.any():
            raise InputError(
                "Tuning needs at least 3 terms, and both matches and non-matches; "
                f"got {len(names)} terms and {matches.sum()} matches in {len(rows)} pairs."
            )
        evidence = [compare(term, word, language) for term, word, _ in rows]
        return cls(terms, Evidence(*map(np.array, zip(*evidence, strict=True))), matches)

    def where(self, chosen: Flags) -> "Labelled":
        evidence = Evidence(*(column[chosen] for column in self.evidence))
        return Labelled(self.terms[chosen], evidence, self.matches[chosen])

    def accuracy(self, rule: Rule) -> Accuracy:
        return Accuracy.of(rule.accepts(self.evidence), self.matches)


def tune(pairs: Labelled) -> Rule:
    """The rule with the best F1, over all four settings."""
    return _best(pairs, product(EDIT_SHARES, (False, True)))


def tune_thresholds(pairs: Labelled) -> Rule:
    """The paper's two thresholds alone, chosen for the best F1."""
    return _best(pairs, [(0.0, False)])


def tune_as_paper(pairs: Labelled) -> Rule:
    """Walk the grid upwards, and move only when F1 improves on both halves of the terms."""
    strings, phonetics = _grid(pairs)
    training = np.isin(pairs.terms, np.unique(pairs.terms)[::2])
    first, second = (
        _f1_grid(pairs.where(half), strings, phonetics, PAPER_RULE).ravel()
        for half in (training, ~training)
    )
    at = 0
    while (better := (first[at:] > first[at]) & (second[at:] > second[at])).any():
        at += int(better.argmax())
    row, column = divmod(at, len(phonetics))
    return Rule(float(strings[row]), float(phonetics[column]), 0.0, False)


def held_out(pairs: Labelled, choose: Callable[[Labelled], Rule] = tune) -> Accuracy:
    """Judge each term's pairs by a rule chosen without that term, and pool the results."""
    folds = pairs.terms % MOST_FOLDS
    accepted = np.zeros(len(folds), bool)
    for left_out in np.unique(folds):
        unseen = folds == left_out
        accepted[unseen] = choose(pairs.where(~unseen)).accepts(pairs.where(unseen).evidence)
    return Accuracy.of(accepted, pairs.matches)


def _best(pairs: Labelled, settings: Iterable[tuple[float, bool]]) -> Rule:
    strings, phonetics = _grid(pairs)
    rules = []
    for share, same_first_sound in settings:
        f1 = _f1_grid(pairs, strings, phonetics, Rule(0, 0, share, same_first_sound))
        row, column = divmod(int(f1.argmax()), len(phonetics))
        rules.append(Rule(float(strings[row]), float(phonetics[column]), share, same_first_sound))
    return max(rules, key=lambda rule: pairs.accuracy(rule).f1)


def _grid(pairs: Labelled) -> tuple[Scores, Scores]:
    """The observed scores, ascending, and thinned evenly if they are many."""

    def thresholds(scores: Scores, least: float) -> Scores:
        values = np.unique([least, *scores[scores >= least]])
        return values[:: -(-len(values) // MOST_THRESHOLDS)]

    evidence = pairs.evidence
    return thresholds(evidence.string_sim, LEAST_STRING_SIM), thresholds(evidence.phonetic_sim, 0)


def _f1_grid(pairs: Labelled, strings: Scores, phonetics: Scores, rule: Rule) -> Scores:
    """F1 at each pair of thresholds, shape (strings, phonetics), with the rule's other settings."""
    evidence = pairs.evidence
    always = evidence.edit_share <= rule.edit_share
    possible = Rule(0, 0, rule.edit_share, rule.same_first_sound).accepts(evidence) & ~always

    def accepted(among: Flags) -> Scores:
        chosen = among & possible
        counts, _, _ = np.histogram2d(
            evidence.string_sim[chosen],
            evidence.phonetic_sim[chosen],
            bins=(np.append(strings, 2), np.append(phonetics, 2)),
        )
        return counts[::-1, ::-1].cumsum(0).cumsum(1)[::-1, ::-1] + (among & always).sum()

    everything = np.ones_like(pairs.matches)
    return 2 * accepted(pairs.matches) / np.maximum(accepted(everything) + pairs.matches.sum(), 1)
