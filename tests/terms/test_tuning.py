from itertools import product

import numpy as np
import pytest

from linkage.errors import InputError
from linkage.terms.tuning import (
    EDIT_SHARES,
    Labelled,
    held_out,
    tune,
    tune_as_paper,
    tune_thresholds,
)
from udfs.terms.rule import Evidence, Rule


@pytest.fixture(params=range(3))
def pairs(request):
    rng = np.random.default_rng(request.param)
    string, phonetic, share = rng.integers([60, 60, 5], [80, 80, 50], (200, 3)).T / 100
    matches = string + phonetic - share / 2 + rng.normal(0, 0.05, 200) > 1.27
    evidence = Evidence(string, phonetic, share, rng.random(200) < 0.7 + 0.3 * matches)
    return Labelled(np.arange(200) % 6, evidence, matches)


def grid(pairs, shares=(0.0,), sounds=(False,)):
    strings, phonetics = pairs.evidence[:2]
    settings = product(np.unique(strings), np.unique([0, *phonetics]), shares, sounds)
    return [Rule(*setting) for setting in settings]


def test_tuning_finds_the_best_rule_of_the_grid(pairs):
    everything = grid(pairs, EDIT_SHARES, (False, True))
    for choose, rules in ((tune, everything), (tune_thresholds, grid(pairs))):
        assert pairs.accuracy(choose(pairs)).f1 == max(pairs.accuracy(rule).f1 for rule in rules)


def test_the_papers_search_moves_only_when_both_halves_improve(pairs):
    halves = [pairs.where(pairs.terms % 2 == half) for half in (0, 1)]
    incumbent, *rules = grid(pairs)
    for rule in rules:
        if all(half.accuracy(rule).f1 > half.accuracy(incumbent).f1 for half in halves):
            incumbent = rule
    assert tune_as_paper(pairs) == incumbent


def test_a_term_is_judged_by_a_rule_that_never_saw_it(pairs):
    missing = []

    def choose(seen):
        missing.extend(set(range(6)) - set(seen.terms))
        return Rule(edit_share=1 if missing[-1] == 2 else 0)

    assert held_out(pairs, choose).recall == pairs.matches[pairs.terms == 2].sum() / sum(
        pairs.matches
    )
    assert missing == list(range(6))


@pytest.mark.parametrize("rows", [[], [("a", "b", True), ("c", "d", False)]])
def test_too_few_labels_are_refused(rows):
    with pytest.raises(InputError, match="at least 3 terms"):
        Labelled.of(rows, "en")
