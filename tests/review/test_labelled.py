import random
from functools import partial
from itertools import combinations

import memory
import numpy as np
import pyarrow as pa
import pytest
from people import clusters, links, ordered, pairs, sample, settings_for, stranger, table, usual

from linkage.cluster import components, resolution
from linkage.review import Label, save_labels

FIELDS = {name: {"type": "category", "m": 0.9, "u": 1e-4} for name in "wxyz"}


def households(labels, a=(), b=(), **more):
    people = sample("households", 600)
    tables = {
        name: pa.concat_tables([own, pa.Table.from_pylist(list(extra), own.schema)])
        for (name, own), extra in zip(people.sources.items(), (a, b), strict=True)
    }
    return memory.run(people.job | more, tables, labels=labels)


def label(left, right, answer, sources="ab"):
    return Label((sources[0], left), (sources[1], right), answer)


def test_labels_override_sure_links_ties_and_pairs_that_no_pass_finds():
    parted = max(pairs(usual()).items(), key=lambda item: item[1]["match_weight"])[0]
    given = [label(*parted, "non_match"), label("x", "z", "match"), label("p", "q", "match")]
    a = [stranger("x"), {"record_id": "p", "given_name": "Ulm"}]
    b = [stranger("y"), stranger("z"), {"record_id": "q", "given_name": "Orr"}]
    result = households([*given, label("x", "gone", "non_match"), label("p", "y", "unsure")], a, b)
    written, found = pairs(result), clusters(result.clusters)
    assert parted not in written and ("x", "y") not in written
    assert all(ids in found for ids in ([parted[0]], ["x", "z"], ["y"], ["p", "q"]))
    assert (written["p", "q"]["passes"], written["p", "q"]["match_probability"]) == ([], 1)
    assert written["p", "q"]["match_weight"] < 0
    tally = {"matches": 2, "non_matches": 1, "unsure": 1, "absent": 1, "unblocked_matches": 1}
    assert result.summary["labels"] == tally
    assert result.summary["links"] == len(links(result))
    assert any("not in the input" in line for line in result.summary["warnings"])


def test_ruling_out_one_rival_links_the_other():
    result = households([label("x", "y", "non_match")], [stranger("x")], map(stranger, "yz"))
    assert ("x", "z") in links(result)


def test_labels_that_decide_nothing_change_nothing():
    ids = sample("households", 600).sources["a"]["record_id"].to_pylist()
    result = households([label(*ids[:2], "non_match", "aa"), label("no", "such", "match")])
    assert ordered(result.pairs) == ordered(usual().pairs)
    assert "labels" not in usual().summary


def test_the_job_names_a_file_and_every_candidate_is_written_once(tmp_path):
    first, second = sorted(links(usual()))[:2]
    path = tmp_path / "labels.jsonl"
    save_labels(path, [label(*first, "non_match"), label(first[0], second[1], "match")])
    result = households(None, review={"labels": str(path)}, output={"non_links": True})
    assert len(result.pairs) == len(pairs(result)) == result.summary["candidate_pairs"]
    assert [pairs(result)[ids]["decision"] for ids in (first, second)] == ["non_link"] * 2


def test_a_label_overrides_a_deterministic_key():
    tables = {"a": table("x", "1", "1", "2", "3")}
    settings = settings_for(tables, {}, None, deterministic={"keys": [["x"]], "alone": True})
    given = [label("0", "1", "non_match", "aa"), label("2", "3", "match", "aa")]
    assert clusters(memory.run(settings, tables, labels=given).clusters) == [
        ["0"],
        ["1"],
        ["2", "3"],
    ]


def test_a_labelled_pair_is_never_cut_from_a_giant_component(monkeypatch):
    limited = partial(components.gather_components, most=10)
    monkeypatch.setattr(resolution, "gather_components", limited)
    tables = {"a": table("x y", *((str(n // 2), str((n + 1) // 2)) for n in range(400)))}
    settings = settings_for(tables, {}, None, deterministic={"keys": [["x"], ["y"]], "alone": True})
    given = [label(str(n), str(n + 1), "match", "aa") for n in range(0, 390, 10)]
    result = memory.run(settings, tables, labels=given)
    assert result.summary["possible_links"] > 100
    assert links(result) >= {(a[1], b[1]) for a, b, _ in given}


def test_a_match_is_made_where_there_is_no_candidate_at_all():
    tables = {"a": table("w x y z", "ABCD", "PQRS")}
    settings = settings_for(tables, FIELDS, [["w"]])
    result = memory.run(settings, tables, labels=[label("0", "1", "match", "aa")])
    assert clusters(result.clusters) == [["0", "1"]]
    assert result.summary["non_links"] == 0


@pytest.mark.parametrize("clustering", ["evidence", "components"])
@pytest.mark.parametrize("seed", range(3))
def test_clusters_obey_every_label_however_alike_the_records(clustering, seed):
    rng = random.Random(seed)
    tables = {"a": table("w x y z", *([rng.choice("AAB") for _ in "wxyz"] for _ in range(40)))}
    entity = {str(record): rng.randrange(8) for record in range(40)}
    given = [
        label(a, b, "match" if entity[a] == entity[b] else "non_match", "aa")
        for a, b in rng.sample(list(combinations(entity, 2)), 60)
    ]
    decision = {"link_weight": 15, "clustering": clustering}
    settings = settings_for(tables, FIELDS, [["w"], ["z"]], decision=decision)
    found = clusters(memory.run(settings, tables, labels=given).clusters)
    place = {id_: number for number, ids in enumerate(found) for id_ in ids}
    assert all((place[a[1]] == place[b[1]]) == (answer == "match") for a, b, answer in given)
    assert len(found) < 20
    turned = memory.run(settings, {"a": tables["a"][::-1]}, partitions=3, labels=given[::-1])
    assert clusters(turned.clusters) == found


def test_labels_teach_the_model_about_pairs_that_nobody_labelled():
    """Told that a pair whose birth dates differ is two people, EM comes to doubt the others."""
    differing = [
        ids for ids, row in pairs(usual()).items() if row["level_birth_date"] not in ("exact", None)
    ]
    taught, left = sorted(differing)[::2], sorted(differing)[1::2]
    given = [label(*ids, "non_match") for ids in taught]

    def weight(result):
        return np.mean([pairs(result)[ids]["match_weight"] for ids in left])

    everything = {"output": {"non_links": True}}
    assert weight(households(given, **everything)) < weight(usual()) - 1
    assert weight(households(given, review={"weight": 0}, **everything)) == weight(usual())
