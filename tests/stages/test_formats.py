"""What earlier versions wrote must keep opening. Never regenerate these files: add more.

formats/ holds invented people and their job. `plain` is their run by the first release, through
Spark's writer. `incremental` is the first run that kept state, less its report.
"""

import json
import shutil
from pathlib import Path

import memory
import pyarrow as pa
import pytest
from people import clusters, links, ordered, pairs
from pyarrow import csv

from linkage import Trained
from linkage.increment.previous import Previous
from linkage.job.files import load_job
from linkage.stages.fingerprints import linking_settings, settings
from linkage.storage.shelf import shelf_for

FORMATS = Path(__file__).with_name("formats")
JOB = load_job(None, str(FORMATS / "job.toml"))
TEXT = csv.ConvertOptions(column_types=dict.fromkeys(["record_id", *JOB.fields], pa.string()))
TABLES = {source.name: csv.read_csv(source.path, convert_options=TEXT) for source in JOB.sources}


@pytest.mark.parametrize("name", ["plain", "incremental"])
def test_an_old_model_scores_as_it_did_and_its_ids_carry_over(tmp_path, name):
    shutil.copytree(FORMATS / name, tmp_path, dirs_exist_ok=True)
    old = memory.published(tmp_path)
    options = {"model": Trained.from_json(old.model), "incremental": True}
    new = memory.run_into(tmp_path, settings(JOB), TABLES, **options)
    assert len(links(old)) > 40
    assert links(new) == links(old)
    for ids, row in pairs(old).items():
        assert pairs(new)[ids]["match_weight"] == pytest.approx(row["match_weight"])
    assert ordered(new.clusters) == ordered(old.clusters)
    for table in ("pairs", "clusters"):
        was, now = (getattr(result, table).schema for result in (old, new))
        assert list(now)[: len(was)] == list(was)
    assert set(old.summary) - {"cluster_changes"} <= set(new.summary)


def test_old_state_opens():
    with memory.without_spark(1, 1):
        folder = str(FORMATS / "incremental")
        previous = Previous.find(shelf_for(None, folder), folder)
        kept = {name: post.collect() for name, post in previous.posts.items()}
    assert previous.state.settings == linking_settings(JOB)
    assert previous.state.model == previous.model.digest()
    assert len(kept["shards"]["shard"]) == len(kept["digests"]["digests"]) == 160
    listed = kept["clusters"]["clusters"].rename_columns({"id": "record_id"})
    assert clusters(listed, "cluster") == clusters(memory.published(Path(folder)).clusters)


def test_state_of_a_later_format_is_passed_over(tmp_path):
    shutil.copytree(FORMATS / "incremental", tmp_path, dirs_exist_ok=True)
    file = tmp_path / "state/state.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 2}))
    assert Previous.find(shelf_for(None, str(tmp_path)), str(tmp_path)).state is None
