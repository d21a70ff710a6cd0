import json
import random
from collections import Counter
from itertools import combinations

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linkage.cli import main
from linkage.errors import InputError
from linkage.evaluate import Confusion, evaluate


@pytest.fixture
def frame(spark, tmp_path):
    def make(label, rows):
        path = str(tmp_path / f"{label}.parquet")
        names = ["source", "record_id", label]
        columns = {
            name: pa.array([row[i] for row in rows], pa.string()) for i, name in enumerate(names)
        }
        pq.write_table(pa.table(columns), path)
        return spark.read.parquet(path)

    return make


def test_rates():
    rates = Confusion(true_links=90, false_links=10, missed_links=30, true_non_links=870)
    assert (rates.precision, rates.recall, rates.false_negative_rate) == (0.9, 0.75, 0.25)
    assert rates.f1 == pytest.approx(0.8181818182)
    assert rates.false_positive_rate == pytest.approx(0.01136363636)
    assert rates.specificity == pytest.approx(0.9886363636)


@pytest.mark.parametrize("sources", ["a", "abc"])
def test_counts_agree_with_listing_every_pair(frame, sources):
    rng = random.Random(1)
    keys = [(source, str(number)) for source in sources for number in range(30)]
    cluster, entity = ({key: rng.choice("uvwxyz") for key in keys} for _ in range(2))
    pairs = Counter(
        (cluster[left] == cluster[right], entity[left] == entity[right])
        for left, right in combinations(keys, 2)
        if len(sources) == 1 or left[0] != right[0]
    )
    assert evaluate(
        frame("cluster_id", [(*key, cluster[key]) for key in keys]),
        frame("entity_id", [(*key, entity[key]) for key in keys]),
    ) == Confusion(pairs[True, True], pairs[True, False], pairs[False, True], pairs[False, False])


def test_no_records_give_no_rates(frame):
    result = evaluate(frame("cluster_id", []), frame("entity_id", []))
    assert result == Confusion(0, 0, 0, 0)
    assert result.f1 is None


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (["a1x"], r"truth lacks records that are in clusters \(1\)"),
        (["a1x", "a2x", "b1x"], "clusters lacks records that are in truth"),
        (["a1x", "a2x", "a2y"], "truth lists records more than once"),
        (["a1x", ("a", "2", "")], "truth has records with an empty entity_id"),
        (["a1x", ("a", None, "x")], "truth has records with an empty source or record_id"),
    ],
)
def test_sides_must_hold_the_same_records(frame, truth, message):
    with pytest.raises(InputError, match=message):
        evaluate(frame("cluster_id", ["a1c", "a2c"]), frame("entity_id", truth))


def test_the_command_matches_numbers_in_parquet_with_text_in_csv(spark, tmp_path, capsys):
    (tmp_path / "clusters").mkdir()
    clusters = pa.table({"source": ["a"] * 3, "record_id": [1, 2, 3], "cluster_id": [1, 1, 1]})
    pq.write_table(clusters, tmp_path / "clusters/part-0.parquet")
    (tmp_path / "truth.csv").write_text("source,record_id,entity_id\na,1,x\na,2,x\na,3,y\n")
    assert main(["evaluate", str(tmp_path), "--truth", str(tmp_path / "truth.csv"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == Confusion(1, 2, 0, 0).as_dict()
