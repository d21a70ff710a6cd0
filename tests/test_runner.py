import json
import os
import stat
from itertools import count

import memory
import pytest
from people import ordered, sample, usual, with_column

from linkage import GateError, InputError, Trained, pipeline
from linkage.failures import describe
from linkage.pipeline import STAGES
from linkage.publish import claim
from linkage.stages.checkpoints import FOLDER
from udfs import parcel_files

PEOPLE = sample("households", 600)
SMALL = {name: records[:50] for name, records in PEOPLE.sources.items()}
KEYS = {"fields": {}, "blocking": {}, "deterministic": {"keys": [["surname"]], "alone": True}}


@pytest.fixture(autouse=True)
def no_page(monkeypatch):
    monkeypatch.setattr("linkage.runner.render", lambda *_: "")


@pytest.fixture
def computed(monkeypatch):
    """The stages that are worked out, and not recalled."""
    names = []
    for name in STAGES:

        def noted(run, name=name, stage=getattr(pipeline.Run, name)):  # noqa: B008
            names.append(name)
            return stage(run)

        monkeypatch.setattr(pipeline.Run, name, noted)
    return names


def run(folder, settings=(), tables=PEOPLE.sources, **options):
    return memory.run_into(folder, PEOPLE.job | dict(settings), tables, **options)


def assert_usual(result):
    assert ordered(result.pairs) == ordered(usual().pairs)
    assert ordered(result.clusters) == ordered(usual().clusters)
    assert Trained.from_json(result.model).digest() == usual().trained.digest()
    timeless = {"seconds": None, "kernel": None, "gate": None}
    assert result.summary | timeless == json.loads(json.dumps(usual().summary)) | timeless


def visible(folder):
    return {name for name in os.listdir(folder) if not name.startswith(".")}


def test_stage_by_stage_on_a_cluster_that_changes_size(tmp_path, computed, monkeypatch):
    usual()
    computed.clear()
    monkeypatch.setattr("linkage.cluster.resolution.RECORDS_A_FILE", 200)
    for slots, stage in enumerate([*STAGES, "gate"], 1):
        assert run(tmp_path, stage=stage, slots=slots) is None
        assert visible(tmp_path) == set()
        assert (tmp_path / FOLDER / "model.json").exists() == (stage == "train")
    result = run(tmp_path, slots=7)
    assert computed == list(STAGES)
    assert_usual(result)
    assert {"read", "estimate", "score", "cluster", "write"} <= set(result.summary["seconds"])
    assert set(os.listdir(tmp_path)) == visible(tmp_path)


def test_a_checkpoint_is_reused_only_for_the_same_input_settings_and_version(
    tmp_path, computed, monkeypatch
):
    def redone(settings, tables=SMALL):
        computed.clear()
        run(tmp_path, KEYS | settings, tables, stage="train")
        return computed

    run(tmp_path, KEYS, SMALL, keep_checkpoints=True)
    assert redone({"gate": {"max_cluster_size": 9}}) == []
    assert redone({"decision": {"link_probability": 0.9}}) == ["train"]
    cleaned = {"fields": {"sex": {"type": "category", "missing": ["F"]}}}
    assert redone(cleaned) == ["prepare", "train"]
    changed = SMALL | {"b": with_column(SMALL["b"], "surname", SMALL["b"]["street"].to_pylist())}
    assert redone(cleaned, changed) == ["prepare", "train"]
    monkeypatch.setattr("linkage.runner.version", lambda: "later")
    assert redone(cleaned, changed) == ["prepare", "train"]


@pytest.mark.parametrize("victim", ["score.json", "parcels"])
def test_a_checkpoint_that_is_cut_short_is_made_again(tmp_path, computed, victim):
    run(tmp_path, stage="cluster", model=usual().trained)
    file = tmp_path / FOLDER / "score.json"
    if victim == "parcels":
        folder = json.loads(file.read_text())["posts"]["scores"]
        file = next((tmp_path / FOLDER / folder).glob("*.parquet"))
    os.truncate(file, 20)
    computed.clear()
    result = run(tmp_path, model=usual().trained)
    assert computed == ["score", "cluster"]
    assert_usual(result)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_at_any_file_leaves_the_previous_result(tmp_path, monkeypatch):
    previous = run(tmp_path, KEYS, SMALL)
    new_name, failures = parcel_files._new_name, 0
    # Finished stages are kept, so each try gets further.
    for room in count():
        files = count()

        def name(folder, files=files, room=room):
            path = new_name(folder)
            if next(files) >= room:
                os.symlink("/dev/full", path)
            return path

        monkeypatch.setattr(parcel_files, "_new_name", name)
        try:
            result = run(tmp_path, model=usual().trained)
            break
        except OSError as error:
            assert describe(error).startswith("The disk is full.")
        failures += 1
        assert memory.published(tmp_path) == previous
        assert not any(file.is_symlink() for file in tmp_path.rglob("*"))
    assert failures > 3
    assert_usual(result)


def test_a_run_that_fails_the_gate_is_not_published(tmp_path, computed):
    previous = run(tmp_path, KEYS, SMALL)
    bounds = {"max_cluster_size": 1, "min_link_rate": 0.1}
    with pytest.raises(
        GateError, match=r"gate\.max_cluster_size is 1, and the run has 2\. Nothing"
    ):
        run(tmp_path, {"gate": bounds}, model=usual().trained)
    assert memory.published(tmp_path) == previous
    rejected = json.loads((tmp_path / FOLDER / "summary.json").read_text())
    assert [verdict["passed"] for verdict in rejected["gate"]] == [True, False]
    assert (tmp_path / FOLDER / "report.html").exists()

    computed.clear()
    result = run(tmp_path, {"gate": bounds | {"max_cluster_size": 2}}, model=usual().trained)
    assert computed == []
    assert ordered(result.clusters) == ordered(usual().clusters)


def test_a_stage_is_refused_while_another_run_holds_the_output(tmp_path):
    with claim(None, tmp_path, []), pytest.raises(InputError, match="Another run"):
        run(tmp_path, stage="prepare")


def test_a_users_own_folder_called_state_is_left_alone(tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/ohio.csv").write_text("mine")
    assert run(tmp_path, KEYS, SMALL).summary["records"] == 100
    with pytest.raises(InputError, match=r"ohio\.csv is in the way"):
        run(tmp_path, incremental=True)
    assert (tmp_path / "state/ohio.csv").read_text() == "mine"


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o700), (0o002, 0o770)])
def test_records_can_be_read_only_by_those_who_may_write_the_output(tmp_path, umask, mode):
    before = os.umask(umask)
    try:
        run(tmp_path, KEYS, SMALL, incremental=True, keep_checkpoints=True)
    finally:
        os.umask(before)
    for name in (FOLDER, "state"):
        folders = {file.parent for file in (tmp_path / name).rglob("*.parquet")}
        assert {stat.S_IMODE(folder.stat().st_mode) for folder in folders} == {mode}
    assert stat.S_IMODE((tmp_path / "clusters").stat().st_mode) == 0o777 & ~umask
