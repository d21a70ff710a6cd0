import random
from collections import Counter
from functools import partial

import memory
import pyarrow as pa
import pytest
from people import (
    STRANGER,
    clusters,
    errors,
    households,
    links,
    ordered,
    pairs,
    run,
    sample,
    stranger,
    table,
)

from linkage.cluster import components, resolution

KEYS_ALONE = {"keys": [["x"], ["y"]], "alone": True}


def test_identical_rivals_are_flagged_and_neither_is_linked():
    result = households([stranger("x")], [stranger("y"), stranger("z")])
    for ids in (("x", "y"), ("x", "z")):
        assert pairs(result)[ids]["decision"] == "possible"
        assert pairs(result)[ids]["match_probability"] == pytest.approx(0.5, abs=0.01)
    assert ["x"] in clusters(result.clusters)


def test_a_chain_through_three_sources_never_joins_two_records_of_a_unique_one():
    tables = {
        "a": table("record_id x y z", ("a1", "1", None, None), ("a2", None, None, "3")),
        "b": table("record_id x y z", ("b1", "1", "2", None)),
        "c": table("record_id x y z", ("c1", None, "2", "3")),
    }
    keys = {"keys": [["x"], ["y"], ["z"]], "alone": True}
    result = run(tables, {}, None, "a", deterministic=keys)
    assert len(clusters(result.clusters)) == 2
    assert not any({"a1", "a2"} <= set(members) for members in clusters(result.clusters))
    assert Counter(result.pairs["decision"].to_pylist()) == {"link": 2, "possible": 1}
    turned = run(tables | {"a": tables["a"].take([1, 0])}, {}, None, "a", deterministic=keys)
    assert ordered(turned.pairs) == ordered(result.pairs)


@pytest.mark.parametrize("unique", ["abc", "a", "bc"])
def test_three_sources_under_the_model(unique):
    people = sample("twins", 600)
    tables = people.sources | {"c": people.sources["a"].slice(0, 150)}
    result = run(tables, people.job["fields"], people.job["blocking"]["passes"], unique)
    rows = result.clusters.to_pylist()
    places = Counter((row["source"], row["cluster_id"]) for row in rows if row["source"] in unique)
    assert max(places.values()) == 1
    cluster = {(row["source"], row["record_id"]): row["cluster_id"] for row in rows}
    assert len(cluster) == len(rows) == 750
    copies = tables["c"]["record_id"].to_pylist()
    assert sum(cluster["a", id_] == cluster["c", id_] for id_ in copies) >= 145


def test_two_identical_records_alone_are_one_cluster():
    people, twice = sample("groups", 400), pa.Table.from_pylist([stranger("x"), stranger("y")])
    assert clusters(memory.run(people.job, {"a": twice}).clusters) == [["x", "y"]]


def test_identical_records_among_strangers_merge_unless_nearly_empty():
    people = sample("no-overlap", 600)
    bare = [{"record_id": id_, "postcode": "99999", "house_number": "1"} for id_ in "pq"]
    extra = pa.Table.from_pylist([stranger("x"), stranger("y"), *bare], people.sources["a"].schema)
    records = pa.concat_tables([people.sources["a"], extra])
    result = run({"a": records}, people.job["fields"], people.job["blocking"]["passes"])
    found = clusters(result.clusters)
    assert ["x", "y"] in found
    assert ["p"] in found
    assert sorted(id_ for ids in found for id_ in ids) == sorted(records["record_id"].to_pylist())


@pytest.mark.parametrize(("clustering", "chained"), [("components", True), ("evidence", False)])
def test_a_record_like_two_strangers_chains_them_only_as_components(clustering, chained):
    fields = {name: {"type": "category", "m": 0.9, "u": 1e-4} for name in "wxyz"}
    records = table("w x y z", *["ABCD"] * 3, *["PQRS"] * 3, ("A", None, None, "S"))
    decision = {"link_weight": 5, "clustering": clustering}
    found = clusters(run({"a": records}, fields, [["w"], ["z"]], decision=decision).clusters)
    assert found == ([list("0123456")] if chained else [list("012"), list("345"), ["6"]])


def test_pairs_and_summary_agree_with_the_clusters():
    people = sample("groups", 400)
    result = memory.run(people.job | {"output": {"non_links": True}}, people.sources)
    found = clusters(result.clusters)
    place = {id_: number for number, members in enumerate(found) for id_ in members}
    assert all(place[a] == place[b] for a, b in links(result))
    # Only a pair too weak to be kept can be a non-link within a cluster.
    within = [row for (a, b), row in pairs(result, "non_link").items() if place[a] == place[b]]
    assert all(row["match_weight"] < result.trained.floors[0] for row in within)
    assert result.summary["clusters"] == len(found)
    assert result.summary["largest_cluster"] == max(map(len, found))
    assert result.summary["linked_pairs"] == sum(len(m) * (len(m) - 1) // 2 for m in found)
    assert result.summary["non_links"] == len(pairs(result, "non_link"))


def path(records):
    return {"a": table("x y", *((str(n // 2), str((n + 1) // 2)) for n in range(records)))}


def test_a_long_path_is_one_cluster_and_is_reported():
    result = run(path(100_001), {}, None, deterministic=KEYS_ALONE)
    assert result.summary["links"] == 100_000
    assert len(result.clusters["cluster_id"].unique()) == 1
    assert result.summary["warnings"] == ["The largest cluster holds 100,001 records."]


def limit_tasks(monkeypatch, most):
    monkeypatch.setattr(
        resolution, "gather_components", partial(components.gather_components, most=most)
    )


def test_spreading_components_over_tasks_changes_nothing(monkeypatch):
    expected = households()
    limit_tasks(monkeypatch, 40)
    result = households()
    assert ordered(result.pairs) == ordered(expected.pairs)
    assert ordered(result.clusters) == ordered(expected.clusters)


def test_pairs_cut_from_a_giant_component_are_left_for_review(monkeypatch):
    limit_tasks(monkeypatch, 100)
    result = run(path(400), {}, None, deterministic=KEYS_ALONE)
    decisions = Counter(result.pairs["decision"].to_pylist())
    assert decisions["link"] + decisions["possible"] == 399
    assert decisions["possible"] == result.summary["possible_links"] > 0
    assert any("too large to cluster whole" in line for line in result.summary["warnings"])


def test_breaking_up_a_tangle_of_doubtful_pairs_costs_few_links(monkeypatch):
    people = sample("groups", 3000)
    few = ("given_name", "surname", "sex", "city", "postcode")
    job = people.job | {
        "fields": {name: people.job["fields"][name] for name in few},
        "blocking": {"passes": [["given_name"], ["surname"]]},
    }
    whole = memory.run(job, people.sources)
    limit_tasks(monkeypatch, 2000)
    broken = memory.run(job, people.sources, model=whole.trained)
    assert broken.summary["possible_links"] != whole.summary["possible_links"]
    assert not broken.summary["warnings"]
    false, missed, _ = errors(broken, people.truth)
    assert false + missed < 1.05 * sum(errors(whole, people.truth)[:2])
    assert missed / 1.5 < broken.summary["estimated_missed_links"] < 1.5 * missed


def with_giant(records):
    """A sample, and its source with one more person, whose records lack up to three values."""
    people, rng = sample("groups", 600), random.Random(1)
    copies = [
        stranger(f"x{n}", **{rng.choice(list(STRANGER)): None for _ in range(n % 4)})
        for n in range(records)
    ]
    a = people.sources["a"]
    return people, {"a": pa.concat_tables([a, pa.Table.from_pylist(copies, a.schema)])}


@pytest.mark.parametrize("clustering", ["evidence", "components"])
def test_thinning_a_giant_entity_changes_no_pair_and_no_cluster(monkeypatch, clustering):
    people, tables = with_giant(400)
    job = people.job | {"decision": {"clustering": clustering}}
    whole = memory.run(job, tables)
    assert whole.summary["kernel"]["pairs_kept"] > 60_000
    limit_tasks(monkeypatch, 30_000)
    thinned = memory.run(job, tables)
    assert ordered(thinned.clusters) == ordered(whole.clusters)
    assert ordered(thinned.pairs) == ordered(whole.pairs)
    for name in ("links", "possible_links", "passes", "weights", "warnings"):
        assert thinned.summary[name] == whole.summary[name]
    for name in ("estimated_false_links", "estimated_missed_links"):
        assert thinned.summary[name] == pytest.approx(whole.summary[name], rel=0.1)


def test_thinning_keeps_the_one_pair_that_joins_two_large_keys(monkeypatch):
    limit_tasks(monkeypatch, 70_000)
    rows = [(x, "bridge" if n == 0 else None) for x in "12" for n in range(500)]
    result = run({"a": table("x y", *rows)}, {}, None, deterministic=KEYS_ALONE)
    assert result.summary["clusters"] == 1
    assert result.summary["links"] == len(links(result)) == 500 * 499 + 1


@pytest.mark.parametrize("clustering", ["evidence", "components"])
def test_the_links_lost_where_thinning_is_not_enough_are_counted(monkeypatch, clustering):
    people, tables = with_giant(300)
    limit_tasks(monkeypatch, 3000)
    result = memory.run(people.job | {"decision": {"clustering": clustering}}, tables)
    sizes = [sum(id_.startswith("x") for id_ in ids) for ids in clusters(result.clusters)]
    lost = 300 * 299 // 2 - sum(n * (n - 1) // 2 for n in sizes)
    assert lost > 10_000
    assert result.summary["estimated_missed_links"] == pytest.approx(lost, rel=0.25)


def test_thinning_leaves_labels_their_consequences(monkeypatch):
    people, tables = with_giant(400)
    pairs_ = [(n, n + 1, "non_match" if n == 9 else "match") for n in range(19)]
    labels = [(("a", f"x{a}"), ("a", f"x{b}"), label) for a, b, label in pairs_]
    limit_tasks(monkeypatch, 30_000)
    shown = pairs(memory.run(people.job, tables, labels=labels))
    ruled_out = {frozenset((f"x{a}", f"x{b}")) for a in range(10) for b in range(10, 20)}
    assert not ruled_out & set(map(frozenset, shown))
