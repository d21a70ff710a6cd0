"""An increment must give what a full run gives with the same model."""

import shutil
from collections import defaultdict
from functools import cache
from unittest.mock import patch

import memory
import numpy as np
import pyarrow as pa
import pytest
from people import clusters, links, ordered, sample, with_column

from linkage import InputError, Label, Trained
from linkage.progress import Progress
from linkage.stages.checkpoints import FOLDER

EXACT = """records sources links possible_links clusters largest_cluster linked_pairs linked_records
cluster_sizes"""


class Notes(Progress):
    def __init__(self):
        super().__init__()
        self.said = ""

    def note(self, text):
        self.said += f"{text}\n"


@cache
def days(scenario):
    """A job, and its sources on successive days: records arrive, change and leave."""
    people, rng = sample(scenario, 300), np.random.default_rng(5)
    rows = {name: table.to_pylist() for name, table in people.sources.items()}
    present = {name: rng.random(len(own)) < 0.85 for name, own in rows.items()}
    found = []
    for _ in range(3):
        found.append(
            {
                name: pa.Table.from_pylist(own, people.sources[name].schema).filter(present[name])
                for name, own in rows.items()
            }
        )
        for name, own in rows.items():
            present[name] = present[name] ^ (
                rng.random(len(own)) < np.where(present[name], 0.03, 0.4)
            )
            for row, other in rng.integers(len(own), size=(len(own) // 25, 2)):
                own[row] = own[other] | {"record_id": own[row]["record_id"]}
    return people.job, found


@pytest.fixture(scope="module")
def begin(tmp_path_factory):
    """Puts the first day's run in a folder. No page is made, which would double the time."""

    @cache
    def first_run(scenario):
        folder, (job, tables) = tmp_path_factory.mktemp(scenario), days(scenario)
        memory.run_into(folder, job, tables[0], incremental=True)
        return folder

    def begin(scenario, folder):
        shutil.copytree(first_run(scenario), folder, dirs_exist_ok=True)
        job, tables = days(scenario)
        return job, tables, memory.published(folder)

    with patch("linkage.runner.render", lambda *_: ""):
        yield begin


def ids(result):
    members = defaultdict(set)
    for row in result.clusters.to_pylist():
        members[row["cluster_id"]].add((row["source"], row["record_id"]))
    return {frozenset(own): id_ for id_, own in members.items()}


def assert_as_in_full(result, job, tables, **options):
    full = memory.run(job, tables, model=Trained.from_json(result.model), **options)
    assert ordered(result.pairs) == ordered(full.pairs)
    assert set(ids(result)) == set(ids(full))
    for name in EXACT.split():
        assert result.summary[name] == full.summary[name], name
    for name in ("estimated_false_links", "estimated_missed_links"):
        assert result.summary[name] == pytest.approx(full.summary[name], abs=0.11)
    return full


@pytest.mark.parametrize(
    ("scenario", "most_edges"), [("households", 10**6), ("groups", 10**6), ("groups", 0)]
)
def test_increments_equal_full_runs_and_untouched_ids_last(
    begin, tmp_path, monkeypatch, scenario, most_edges
):
    monkeypatch.setattr("linkage.increment.patch.MOST_EDGES", most_edges)
    monkeypatch.setattr("udfs.increment.components.PARCEL_ROWS", 50)
    job, (_, *later), before = begin(scenario, tmp_path)
    for generation, tables in enumerate(later, 1):
        after = memory.run_into(tmp_path, job, tables, partitions=3, incremental=True)
        full = assert_as_in_full(after, job, tables)
        counts = after.summary["increment"]
        assert counts["arrived"] - counts["left"] == full.summary["records"] - len(before.clusters)
        assert 0 < after.summary["candidate_pairs"] < full.summary["candidate_pairs"] / 2
        assert (counts["records_resolved_again"] < len(after.clusters)) == bool(most_edges)
        assert after.summary["cluster_changes"]["generation"] == generation
        untouched = ids(before).keys() & ids(after).keys()
        assert len(untouched) > 10
        assert all(ids(before)[members] == ids(after)[members] for members in untouched)
        before = after


def test_a_full_run_carries_ids_and_lists_changes_as_an_increment_does(
    begin, tmp_path, monkeypatch
):
    job, (_, second, _), first = begin("groups", tmp_path / "0")
    model = Trained.from_json(first.model)
    quick = memory.run_into(tmp_path / "1", job, second, previous=tmp_path / "0", incremental=True)
    monkeypatch.setattr("linkage.cluster.resolution.RECORDS_A_FILE", 100)
    full = memory.run_into(tmp_path / "2", job, second, previous=tmp_path / "0", model=model)
    assert "increment" in quick.summary
    assert ordered(quick.clusters) == ordered(full.clusters)
    assert ordered(quick.cluster_changes) == ordered(full.cluster_changes) != []
    assert quick.summary["cluster_changes"] == full.summary["cluster_changes"]
    assert not (tmp_path / "2/state").exists()


def test_labels_hold_in_an_increment_and_stop_holding_when_withdrawn(begin, tmp_path):
    job, (_, second, third), found = begin("households", tmp_path)
    model = Trained.from_json(found.model)
    later = (links(memory.run(job, tables, model=model)) for tables in (second, third))
    left, right = min(links(found).intersection(*later))
    labels = [Label(("a", left), ("b", right), "non_match")]
    result = memory.run_into(tmp_path, job, second, incremental=True, labels=labels)
    assert "increment" in result.summary
    assert (left, right) not in links(result)
    assert_as_in_full(result, job, second, labels=labels)
    result = memory.run_into(tmp_path, job, third, incremental=True)
    assert (left, right) in links(result)
    assert_as_in_full(result, job, third)


def test_a_deleted_record_leaves_no_trace(begin, tmp_path):
    job, (tables, *_), _ = begin("groups", tmp_path)
    records = tables["a"]
    for column, secret in (("surname", "Vexworthy"), ("record_id", "id-VEXWORTHY")):
        records = with_column(records, column, [secret, *records[column].to_pylist()[1:]])

    def traces():
        files = (file for file in tmp_path.rglob("*") if file.is_file())
        return {f.parent.name for f in files if b"VEXWORTHY" in f.read_bytes()}

    memory.run_into(tmp_path, job, {"a": records}, incremental=True)
    assert {"shards", "clusters"} <= traces()
    result = memory.run_into(tmp_path, job, {"a": records[1:]}, incremental=True)
    assert result.summary["increment"]["left"] == 1
    assert traces() == set()


def test_a_retry_keeps_the_changes_and_a_plain_run_keeps_the_ids(begin, tmp_path):
    job, (_, second, _), first = begin("groups", tmp_path)
    once, again = (memory.run_into(tmp_path, job, second, incremental=True) for _ in range(2))
    assert again.summary == once.summary
    assert len(again.cluster_changes) > 0

    shutil.rmtree(tmp_path / "pairs")
    same = memory.run_into(tmp_path, job, second, incremental=True)
    assert ordered(same.pairs) == ordered(once.pairs)
    assert same.summary["increment"] == {"arrived": 0, "left": 0, "records_resolved_again": 0}
    assert ordered(same.clusters) == ordered(once.clusters)
    plain = memory.run_into(tmp_path, job, second, model=Trained.from_json(first.model))
    assert ordered(plain.clusters) == ordered(once.clusters)
    assert not (tmp_path / "state").exists()

    next((tmp_path / "clusters").glob("*.parquet")).unlink()
    with pytest.raises(InputError, match="is missing, so the cluster ids cannot be carried over"):
        memory.run_into(tmp_path, job, second)


def test_an_increment_has_the_budget_of_a_full_run(begin, tmp_path):
    job, (tables, *_), before = begin("groups", tmp_path)
    copies = tables["a"].take(np.zeros(100, np.int64))
    copies = with_column(copies, "record_id", [f"copy {n}" for n in range(100)])
    tables = {"a": pa.concat_tables([tables["a"], copies.select(tables["a"].column_names)])}

    def within(budget, **options):
        limited = job | {"blocking": job["blocking"] | {"max_pairs": budget}}
        return memory.run_into(tmp_path, limited, tables, incremental=True, **options)

    with pytest.raises(InputError, match="The passes would make") as refusal:
        within(4000)
    assert memory.published(tmp_path) == before
    pairs = int(str(refusal.value).split()[4].replace(",", ""))
    with pytest.raises(InputError, match=f"would make {pairs:,} pairs"):
        within(pairs - 1)
    notes = Notes()
    within(pairs, stage="score", progress=notes)
    assert "100 records arrived" in notes.said


@pytest.mark.parametrize("exact_copy", [True, False])
def test_a_repeated_id_is_refused_and_the_result_stands(begin, tmp_path, exact_copy):
    job, (tables, *_), before = begin("groups", tmp_path)
    copy = tables["a"][:1]
    if not exact_copy:
        copy = with_column(copy, "surname", ["Vexworthy"]).select(copy.column_names)
    with pytest.raises(InputError, match="is repeated"):
        memory.run_into(
            tmp_path, job, {"a": pa.concat_tables([tables["a"], copy])}, incremental=True
        )
    assert memory.published(tmp_path) == before


@pytest.mark.parametrize(
    ("cause", "settings", "same_model"),
    [
        ("the job has changed", {"decision": {"link_probability": 0.6}}, False),
        ("too many have changed", {}, True),
    ],
)
def test_the_ids_last_when_all_is_linked_again(
    begin, tmp_path, monkeypatch, cause, settings, same_model
):
    (job, (_, tables, _), before), notes = begin("groups", tmp_path), Notes()
    monkeypatch.setattr("linkage.increment.changes.MOST_CHANGED_SHARE", 0.01)
    after = memory.run_into(tmp_path, job | settings, tables, incremental=True, progress=notes)
    assert cause in notes.said
    assert "increment" not in after.summary
    assert len({Trained.from_json(r.model).digest() for r in (before, after)}) == 2 - same_model
    assert len(ids(before).items() & ids(after).items()) > len(clusters(after.clusters)) / 5


def test_other_causes_for_linking_all_again(begin, tmp_path, monkeypatch):
    job, (first, tables, _), before = begin("groups", tmp_path)

    def cause(job, **options):
        options |= {"stage": "prepare", "incremental": True, "progress": Notes()}
        memory.run_into(tmp_path, job, tables, **options)
        return options["progress"].said

    assert "the model is new" in cause(job, retrain=True)
    next((tmp_path / "state/edges").glob("*.parquet")).unlink()
    assert "state is incomplete" in cause(job)
    shown = job | {"output": {"non_links": True}}
    memory.run_into(tmp_path, shown, first, incremental=True, model=Trained.from_json(before.model))
    assert "non-links are written" in cause(shown)
    monkeypatch.setattr("linkage.increment.sequel.version", lambda: "later")
    shutil.rmtree(tmp_path / FOLDER)
    assert "linkage has been upgraded" in cause(shown)


def test_the_previous_run_must_be_one(tmp_path):
    job, (tables, *_) = days("groups")
    with pytest.raises(InputError, match="absent does not hold the whole result"):
        memory.run_into(tmp_path / "run", job, tables, previous=tmp_path / "absent")
