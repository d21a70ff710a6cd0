import json

import memory
import numpy as np
import pytest
from people import clusters, errors, ordered, run, sample, table

from linkage import InputError, Job, link
from linkage.block import routes
from linkage.estimate.stored import Trained
from linkage.report.closing import closing_lines

PERSON = {"given": "given_name", "surname": "surname", "born": "date"}
UNRELATED = [
    ("Ada", "Okafor", "1950-03-14"),
    ("Bo", "Lindqvist", "1971-11-30"),
    ("Carmen", "Ruiz", "1999-07-22"),
]


@pytest.mark.parametrize(
    ("scenario", "most_false", "most_missed"),
    [
        ("households", 0.01, 0.03),
        ("full-overlap", 0.01, 0.03),
        ("twins", 0.05, 0.05),
        ("institutions", 0.02, 0.04),
        ("registry", 0.1, 0.1),
        ("groups", 0.03, 0.12),
        ("businesses", 0.05, 0.1),
    ],
)
def test_quality_and_honesty_on_each_scenario(scenario, most_false, most_missed):
    people = sample(scenario, 3000)
    result = memory.run(people.job, people.sources)
    false, missed, true = errors(result, people.truth)
    assert false <= most_false * true
    assert missed <= most_missed * true
    for count, name in ((false, "estimated_false_links"), (missed, "estimated_missed_links")):
        assert (count - 15) / 3 <= result.summary[name] <= 3 * count + 15, (name, count)


@pytest.mark.parametrize(("scenario", "thinned"), [("households", False), ("groups", True)])
def test_row_order_and_partitioning_change_nothing(monkeypatch, scenario, thinned):
    if thinned:  # as on a large input
        monkeypatch.setattr(routes, "SAMPLE_RECORDS", 300)
        monkeypatch.setattr(routes, "RANDOM_PAIRS", 20_000)
        monkeypatch.setattr(routes, "CELLS_A_BUCKET", 10_000)
        monkeypatch.setattr("udfs.compare.patterns.MOST_PATTERNS", 2000)
    people, rng = sample(scenario, 600), np.random.default_rng(1)
    shuffled = {name: t.take(rng.permutation(len(t))) for name, t in people.sources.items()}
    first = memory.run(people.job, people.sources)
    second = memory.run(people.job, shuffled, partitions=17, slots=5)
    assert json.loads(first.trained.to_json()) == json.loads(second.trained.to_json())
    assert ordered(first.pairs) == ordered(second.pairs)
    assert ordered(first.clusters) == ordered(second.clusters)


@pytest.mark.parametrize(
    ("sizes", "unique"),
    [((3,), ""), ((1,), ""), ((0,), ""), ((3, 0), "ab"), ((0, 0), "ab"), ((0, 3), "a")],
)
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"decision": {"mu": 0.01, "lambda": 0.01}},
        {"decision": {"false_link_rate": 0.01}, "model": {"method": "closed_form"}},
        {"deterministic": {"keys": [["born"]], "alone": True}},
    ],
    ids=["defaults", "bounds", "rate", "keys"],
)
def test_no_candidates_is_a_success(sizes, unique, more):
    tables = {"ab"[n]: table("given surname born", *UNRELATED[:s]) for n, s in enumerate(sizes)}
    result = run(tables, PERSON, [["born"], ["soundex(surname)"]], unique, **more)
    assert len(result.pairs) == result.summary["candidate_pairs"] == result.summary["links"] == 0
    assert len(clusters(result.clusters)) == result.summary["clusters"] == sum(sizes)
    json.dumps(result.summary, allow_nan=False)
    assert Trained.from_json(result.trained.to_json()).model.fields.records == sum(sizes)
    assert f"{sum(sizes)} records" in closing_lines(result.summary, "out")


def test_any_script_and_any_length():
    long = " ".join(f"word{n}" for n in range(600))
    rows = [
        ("明", "李", long),
        ("明", "李", long + " more"),
        ("Иван", "Петров", "\x1f😀 a\x00b"),
    ] * 2
    fields = {"given": "given_name", "surname": "surname", "note": "text"}
    result = run({"a": table("given surname note", *rows)}, fields, [["soundex(surname)"]])
    assert result.summary["candidate_pairs"] == 7
    assert all({"0", "2"} - set(members) for members in clusters(result.clusters))


def test_the_frames_must_be_those_of_the_job():
    with pytest.raises(InputError, match=r"sources are \['a', 'b'\], not \['a'\]"):
        link(Job.parse(sample("households", 600).job), {"a": None})
