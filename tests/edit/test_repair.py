"""Random small tables of mixed edits, against enumeration of every possible record."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linprog

from linkage.edit import Rules, check_consistency
from linkage.errors import InputError
from udfs.edit import search
from udfs.edit.donors import nearest_donors
from udfs.edit.implied import closure, eliminate
from udfs.edit.repair import Repairer

VALUES = ["a", "b", "c"]
GRID = np.array(list(itertools.product(range(3), range(3), *[range(5)] * 3)), float)


def some_values(rng, names, count):
    chosen = rng.choice(names, count, replace=False)
    return {name: rng.choice(VALUES, rng.integers(1, 3), replace=False).tolist() for name in chosen}


def mixed_rules(rng):
    """The rules, and which records of GRID pass, worked out without them."""
    fields = {name: {"values": VALUES} for name in "pq"}
    fields |= {name: {"min": 0, "max": 4, "decimals": 0} for name in "xyz"}
    for field in fields.values():
        field.update(cost=int(rng.integers(1, 4)), fixed=bool(rng.random() < 0.1))
    edits, passing = {}, np.ones(len(GRID), bool)
    for index in range(rng.integers(2, 6)):
        sets = some_values(rng, ["p", "q"], rng.integers(3))
        fails = np.ones(len(GRID), bool)
        for name, values in sets.items():
            fails &= np.isin(GRID[:, "pq".index(name)], [VALUES.index(value) for value in values])
        if len(sets) == 2:
            edits[f"e{index}"] = {"never": sets}
        else:
            (a, b, c), bound, equal = rng.integers(-2, 4, 3), rng.integers(6), rng.random() < 0.3
            text = f"{a}*x + {b}*y + {c}*z {'=' if equal else '<='} {bound}"
            edits[f"e{index}"] = {"when": sets, "require": text}
            fails &= (np.not_equal if equal else np.greater)(GRID[:, 2:] @ [a, b, c], bound)
        passing &= ~fails
    return Rules.parse({"fields": fields, "edits": edits}), passing


@pytest.mark.parametrize("most_covers", [search.MOST_COVERS, 0], ids=["search", "program"])
def test_repairs_pass_and_cost_the_least_possible(most_covers, monkeypatch):
    monkeypatch.setattr(search, "MOST_COVERS", most_covers)
    for seed in range(120 if most_covers else 40):
        rng = np.random.default_rng(seed)
        rules, passing = mixed_rules(rng)
        assert (rules.edits.passes(GRID) == passing).all()
        if not passing.any():
            with pytest.raises(InputError, match="conflict"):
                check_consistency(rules)
            continue
        repairer = Repairer(rules.edits, check_consistency(rules)[None])
        costs = [np.inf if field.fixed else field.cost for field in rules.edits.fields]
        for record in rng.choice(GRID, 4):
            record[rng.random(5) < 0.1] = np.nan
            record[2:] *= rng.choice([1, 1, 1, 1000, -1], 3)
            least = np.where(GRID[passing] != record, costs, 0).sum(axis=1).min()
            new, _ = repairer.repair(record)
            if least == np.inf:
                assert new is None
            else:
                assert (GRID[passing] == new).all(axis=1).any()
                assert np.where(new != record, costs, 0).sum() == least


def test_unbounded_real_numbers_change_as_few_fields_as_linear_programs_allow():
    for seed in range(25):
        rng = np.random.default_rng(seed)
        terms, inside = rng.integers(-3, 4, (6, 4)), rng.normal(0, 1000, 4)
        bounds = terms @ inside + rng.uniform(0, 50, 6)
        edits = {
            f"e{row}": f"{a}*a + {b}*b + {c}*c + {d}*d <= {bounds[row]}"
            for row, (a, b, c, d) in enumerate(terms)
        }
        rules = Rules.parse({"fields": {name: {} for name in "abcd"}, "edits": edits})
        record = np.where(rng.random(4) < 0.5, inside * 10, inside)
        new, _ = Repairer(rules.edits, inside[None]).repair(record)
        assert (terms @ new <= bounds + 1e-6).all()
        for free in itertools.combinations(range(4), max((new != record).sum() - 1, 0)):
            limits = [(None, None) if k in free else (record[k],) * 2 for k in range(4)]
            assert (new == record).all() or not linprog(
                [0] * 4, terms, bounds, bounds=limits
            ).success


def test_implied_discrete_edits_say_exactly_what_the_other_fields_allow():
    records = np.array(list(itertools.product(range(3), repeat=4)), float)
    for seed in range(60):
        rng = np.random.default_rng(seed)
        table = {f"e{index}": {"never": some_values(rng, list("pqrs"), 2)} for index in range(5)}
        edits = Rules.parse({"fields": dict.fromkeys("pqrs", VALUES), "edits": table}).edits
        passing, complete = edits.passes(records).reshape(3, 3, 3, 3), closure(edits)
        assert (eliminate(edits, 0).passes(records).reshape(3, 3, 3, 3) == passing.any(0)).all()
        for free in itertools.combinations(range(4), 2):
            rest = complete.take(~complete.enters[:, free].any(axis=1))
            reachable = passing.any(axis=free, keepdims=True)
            assert (rest.passes(records).reshape(3, 3, 3, 3) == reachable).all()


@pytest.mark.parametrize("count", [1, 7, 64])
def test_the_nearest_donors_are_those_of_a_stable_sort(count):
    rng, kept = np.random.default_rng(count), np.array([True, False, True, True])
    donors = (rng.integers(8, size=(4, 50)) / 4).astype(np.float32)
    record = np.array([0.5, 1, np.nan, 0], np.float32)
    distances = np.fmin(abs(donors.T - record), 1)[:, kept].sum(axis=1)
    expected = distances.argsort(kind="stable")[:count]
    assert nearest_donors(donors, record, kept, count).tolist() == expected.tolist()


def test_values_come_from_the_nearest_donor_that_fits():
    rules = Rules.parse(
        {"fields": {"staff": {}, "wages": {}}, "edits": {"e": "wages <= 9 * staff"}}
    )
    donors = np.array([[1, 5], [11, 95], [8, 61], [50, 70]], float)
    new, _ = Repairer(rules.edits, donors).repair(np.array([10, np.nan]))
    assert new.tolist() == [10, 61]
