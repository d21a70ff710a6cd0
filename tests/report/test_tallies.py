from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest

from udfs.block.scopes import Scopes
from udfs.report.tallies import report_tally, totals
from udfs.resolve.decisions import LINK, Edges, Rule, probability
from udfs.resolve.graph import components, number_nodes


def rows(columns, keys):
    return {row[:keys]: row[keys:] for row in zip(*columns.values(), strict=True)}


@pytest.mark.parametrize("unique", [(True, True), (False, True)])
def test_tallies_are_the_counts_taken_one_pair_at_a_time(unique):
    rng, size = np.random.default_rng(0), 6000
    ends = rng.integers(0, 4000, size), rng.integers(4000 * unique[0], 8000, size)
    keys, left, right = number_nodes(*ends)
    sources, order = (keys >= 4000).astype(np.int8), rng.permutation(size)
    weights = np.append(rng.normal(20, 20, size - 2).round(1), [-500, 500])
    odds = np.append([-np.inf, np.inf], weights[2:] - 15)
    decisions, passes = rng.integers(0, 3, size, np.int8), rng.integers(0, 8, size, np.int32)
    edges = Edges(left[order], right[order], sources, weights, np.zeros(size, bool))
    labels = components(len(keys), edges.left[decisions == LINK], edges.right[decisions == LINK])
    groups = [rng.integers(-3, 3, len(keys)) << 40, keys]  # the first collide; too many of the rest
    columns = {
        f"key_group{part}_{side}": own[end]
        for part, own in enumerate(groups)
        for side, end in (("l", left), ("r", right))
    }
    rule = Rule(Scopes(unique), None, None, None, 2, False)
    table = pa.table({"passes": passes} | columns)
    found = totals([report_tally(table, order, edges, odds, decisions, labels, rule)])

    top, expected = defaultdict(lambda: -np.inf), defaultdict(lambda: defaultdict(int))
    for a, b, weight in zip(edges.left, edges.right, weights, strict=True):
        top[a], top[b] = max(top[a], weight), max(top[b], weight)
    for n, (a, b, chance) in enumerate(zip(*edges[:2], probability(odds), strict=True)):
        across, link = sources[a] != sources[b], decisions[n] == LINK
        best = all(unique) and weights[n] == top[a] == top[b]
        amounts = np.array([1, link, decisions[n] == 1, chance, best, chance * best])
        expected["by_weight"][np.clip(weights[n], -200, 200) // 1,] += amounts
        if across:
            expected["by_odds"][np.clip(odds[n], -20, 20) // 1,] += np.array([1, chance])
        expected["by_passes"][passes[order[n]],] += np.array([link, chance * across])
    for name, own in expected.items():
        assert rows(found[name], 1) == {k: pytest.approx(v, abs=1e-3) for k, v in own.items()}

    sizes = Counter(labels)
    linked = [record for record, label in enumerate(labels) if sizes[label] > 1]
    counts = {
        "by_size": Counter((n,) for n in sizes.values() if n > 1),
        "by_source": Counter((sources[record],) for record in linked),
        "by_group": Counter((0, sources[record], groups[0][record]) for record in linked),
    }
    for name, own in counts.items():
        assert rows(found[name], len(found[name]) - 1) == {key: (n,) for key, n in own.items()}
