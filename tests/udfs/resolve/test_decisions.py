import numpy as np
import pytest

from udfs.block.scopes import Scopes
from udfs.resolve.decisions import DECISIONS, Edges, Rule, Threshold


def odds(chance):
    return np.log2(chance / (1 - chance))


def decide(pairs, link, greedy=False, unique=(True, True)):
    """Pairs are (record of the first source, record of the second, weight), at even prior odds."""
    left, right, weights = map(np.array, zip(*pairs, strict=True))
    sources = np.repeat(np.int8([0, 1]), 10)
    edges = Edges(left, right + 10, sources, weights.astype(float), np.zeros(len(left), bool))
    scopes = Scopes(unique)
    rule = Rule(scopes, np.zeros(len(scopes.sources)), link, Threshold(-4, True), 1.2, greedy)
    return [DECISIONS[decision] for decision in rule.decide(edges).decisions]


@pytest.mark.parametrize("on_odds", [False, True])
def test_thresholds_do_not_saturate(on_odds):
    assert decide([(0, 0, 60), (1, 1, 120)], Threshold(100, on_odds)) == ["possible", "link"]


def test_the_stronger_of_two_near_certain_rivals_wins():
    assert decide([(0, 0, 60), (0, 1, 120)], Threshold(0, True)) == ["non_link", "link"]


@pytest.mark.parametrize("greedy", [False, True])
@pytest.mark.parametrize("on_odds", [False, True])
def test_a_runner_up_below_the_threshold_still_makes_a_pair_ambiguous(on_odds, greedy):
    link, best, second = Threshold(odds(0.8), on_odds), (0, 0, odds(0.81)), (0, 1, odds(0.79))
    assert decide([best], link, greedy) == ["link"]
    assert decide([best, second], link, greedy) == ["possible", "possible"]


@pytest.mark.parametrize("greedy", [False, True])
@pytest.mark.parametrize("rivals", [2, 9])
def test_ties_are_possible_links(greedy, rivals):
    pairs = [(0, right, 30) for right in range(rivals)]
    assert decide(pairs, Threshold(0, True), greedy) == ["possible"] * rivals


@pytest.mark.parametrize("greedy", [False, True])
def test_two_identical_twins_on_each_side_are_not_paired_arbitrarily(greedy):
    pairs = [(left, right, 30) for left in range(2) for right in range(2)]
    assert decide(pairs, Threshold(0, True), greedy) == ["possible"] * 4


def test_a_record_may_have_many_partners_in_a_source_that_is_not_unique():
    pairs, link = [(0, 0, 30), (0, 1, 30)], Threshold(0, True)
    assert decide(pairs, link, unique=(True, False)) == ["link", "link"]
    assert decide(pairs, link, unique=(False, True)) == ["possible", "possible"]


def test_optimal_and_greedy_assignment_differ():
    pairs, link = [(0, 0, 30), (0, 1, 25), (1, 0, 25)], Threshold(0, False)
    assert [d == "link" for d in decide(pairs, link)] == [False, True, True]
    assert [d == "link" for d in decide(pairs, link, greedy=True)] == [True, False, False]
