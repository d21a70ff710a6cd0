"""The settings under [decision] and [deterministic], through a whole run."""

import memory
import numpy as np
import pytest
from people import clusters, errors, households, links, pairs, run, sample, stranger, table, usual

EVERY_PAIR = {"output": {"non_links": True}}


def groups(**decision):
    """One file, so that no rival alters a decision."""
    people = sample("groups", 400)
    decision = {"clustering": "components"} | decision
    return memory.run(people.job | {"decision": decision} | EVERY_PAIR, people.sources)


def column(result, name, decision=None):
    return np.array([row[name] for row in pairs(result, decision).values()])


@pytest.mark.parametrize(
    ("name", "link", "possible"), [("weight", 14.0, -3.0), ("probability", 0.99, 0.001)]
)
def test_stated_thresholds(name, link, possible):
    result = groups(**{f"link_{name}": link, f"possible_{name}": possible})
    scores, decisions = column(result, f"match_{name}"), column(result, "decision")
    assert ((decisions == "link") == (scores >= link)).all()
    assert (scores[decisions == "non_link"] < possible).all()
    assert set(decisions) == {"link", "possible", "non_link"}
    assert result.summary["thresholds"] == {"link": {name: link}, "possible": {name: possible}}
    for key, decision in (("links", "link"), ("possible_links", "possible")):
        assert result.summary[key] == (decisions == decision).sum()


def test_probability_0_links_every_candidate_and_1_links_none():
    assert set(column(groups(link_probability=0), "decision")) == {"link"}
    nothing = groups(link_probability=1, possible_probability=1)
    assert set(column(nothing, "decision")) == {"non_link"}
    assert nothing.summary["clusters"] == 400


def test_extreme_thresholds_between_unique_sources():
    assert links(households(decision={"link_probability": 1})) == set()
    found = links(households(decision={"link_probability": 0}))
    assert found >= links(usual())
    assert len(found) == len({a for a, _ in found}) == len({b for _, b in found})


def test_a_weight_threshold_is_exact_where_probabilities_have_saturated():
    fields = {name: {"type": "identifier", "levels": [], "m": 0.9, "u": 1e-12} for name in "xyz"}
    rows = [("A1", "B1", "C1")] * 2 + [("A2", "B2", None)] * 2
    result = run({"a": table("x y z", *rows)}, fields, [["x"]], decision={"link_weight": 100})
    assert column(result, "match_probability").tolist() == [1, 1]
    assert links(result) == {("0", "1")}


@pytest.mark.parametrize("rate", [0.001, 0.02])
def test_the_false_link_rate_is_met_and_nearly_used_up(rate):
    result = groups(false_link_rate=rate)
    assert 0.7 * rate <= 1 - column(result, "match_probability", "link").mean() <= 1.01 * rate


def test_mu_and_lambda_bound_the_two_errors():
    mu, lambda_ = 1e-5, 0.001
    result = groups(**{"mu": mu, "lambda": lambda_})
    chances, weights = (column(result, f"match_{name}") for name in ("probability", "weight"))
    link, possible = (result.summary["thresholds"][k]["weight"] for k in ("link", "possible"))
    matches = result.trained.model.matches.sum()
    assert possible < link
    assert 0.5 < (1 - chances[weights >= link]).sum() / (400 * 399 / 2 - matches) / mu < 1.05
    assert 0.5 < chances[weights < possible].sum() / matches / lambda_ < 1.05


def test_loose_bounds_leave_nothing_to_review():
    thresholds = groups(**{"mu": 0.01, "lambda": 0.2}).summary["thresholds"]
    assert thresholds["link"] == thresholds["possible"]


def test_greedy_assignment_is_one_to_one_and_nearly_as_good():
    result = households(decision={"assignment": "greedy"})
    assert max(map(len, clusters(result.clusters))) == 2
    false, missed, true = errors(result, sample("households", 600).truth)
    assert false + missed < 0.05 * true


@pytest.mark.parametrize("fields", [{}, {"name": "surname"}], ids=["no fields", "fields"])
@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (["name"], [["0", "1"]]),
        (["prefix(name, 5)"], [["0", "1", "3"]]),
        (["soundex(name)", "year(born)"], [["0", "2"]]),
        (["wildcard(name, '??*??')"], [["0", "1", "2"]]),
    ],
)
def test_deterministic_keys_alone(fields, key, expected):
    names = ["Smith", "SMITH", "Smyth", "Smithson", None, None]
    born = ["1980-05-21", "1990-05-21", "1980-07-30", "1980-05-21", "1980-05-21", "1980-05-21"]
    tables = {"a": table("name born", *zip(names, born, strict=True))}
    result = run(tables, fields, None, deterministic={"keys": [key], "alone": True})
    assert [members for members in clusters(result.clusters) if len(members) > 1] == expected
    assert set(column(result, "decision")) == {"link"}
    assert result.summary["estimated_false_links"] is None


def test_deterministic_keys_chain_and_respect_unique_sources():
    keys = {"keys": [["x"], ["y"]], "alone": True}
    chain = table("x y", ("A", "P"), ("A", "Q"), ("B", "Q"), ("C", "R"))
    result = run({"a": chain}, {}, None, deterministic=keys)
    assert clusters(result.clusters) == [["0", "1", "2"], ["3"]]

    tables = {"a": table("x y", ("A", "P"), ("C", "R")), "b": chain}
    result = run(tables, {}, None, "ab", deterministic={"keys": [["x"]], "alone": True})
    decisions = {ids: row["decision"] for ids, row in pairs(result).items()}
    assert decisions == {("0", "0"): "possible", ("0", "1"): "possible", ("1", "3"): "link"}


def test_a_deterministic_key_links_under_any_threshold():
    tables, keys = dict.fromkeys("ab", table("x", "A", "B")), {"keys": [["x"]]}
    never = {"link_probability": 1}
    result = run(tables, {"x": "text"}, [], "ab", deterministic=keys, decision=never)
    assert links(result) == {("0", "0"), ("1", "1")}


def test_deterministic_keys_go_ahead_of_the_model():
    unlike = {"record_id": "y", "given_name": "Ottoline", "surname": "Ybarrondo", "sex": "F"}
    unlike |= {"birth_date": "1999-03-19", "city": "Oxhollow"}
    keys = {"keys": [["wildcard(city, 'Oxh*ll??')"]]}
    result = households([stranger("x")], [unlike], deterministic=keys)
    assert pairs(result)["x", "y"]["match_weight"] < 0
    assert links(result) == links(usual()) | {("x", "y")}
    assert [p["deterministic"] for p in result.summary["passes"]] == [True] + [False] * 5
