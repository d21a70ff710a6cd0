import datetime
import tomllib
from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linkage.cli import main
from linkage.sample import SCENARIOS, generate


def by_entity(sample):
    records = pa.concat_tables(sample.sources.values()).join(sample.truth, "record_id")
    entities = defaultdict(list)
    for record in records.to_pylist():
        entities[record["entity_id"]].append(record)
    return list(entities.values())


def people_sharing(sample, *columns):
    """How many different entities have each combination of values."""
    keys = ({tuple(r[c] for c in columns) for r in records} for records in by_entity(sample))
    return Counter(key for entity in keys for key in entity if None not in key)


@pytest.mark.parametrize("records", [2, 1001])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_truth_covers_every_record_and_respects_the_job(scenario, records):
    sample = generate(scenario, records)
    truth = sample.truth.to_pylist()
    assert len({row["record_id"] for row in truth}) == len(truth) == records
    for source in sample.job["sources"]:
        table = sample.sources[source["name"]]
        rows = [row for row in truth if row["source"] == source["name"]]
        assert table.column_names == ["record_id", *sample.job["fields"]]
        assert table["record_id"].to_pylist() == [row["record_id"] for row in rows]
        if source["unique"]:
            assert len({row["entity_id"] for row in rows}) == len(rows)


def test_the_seed_decides_the_sample():
    assert generate(records=300, seed=5) == generate(records=300, seed=5)
    assert generate(records=300, seed=5) != generate(records=300, seed=6)


@pytest.mark.parametrize(
    ("scenario", "entities"),
    [("households", 700), ("no-overlap", 1000), ("full-overlap", 500), ("registry", 900)],
)
def test_overlap(scenario, entities):
    assert len(by_entity(generate(scenario, 1000))) == entities


def test_records_of_one_person_mostly_agree_and_dates_are_real():
    pairs = [records for records in by_entity(generate()) if len(records) == 2]
    for column in ["given_name", "surname", "birth_date", "postcode"]:
        assert 0.65 < sum(a[column] == b[column] for a, b in pairs) / len(pairs) < 0.92
    dates = {record["birth_date"] for pair in pairs for record in pair} - {None}
    assert max(map(datetime.date.fromisoformat, dates)).year < 2027


def test_twins_are_many():
    def twins(scenario):
        sharing = people_sharing(generate(scenario), "surname", "birth_date", "postcode")
        return sum(count > 1 for count in sharing.values())

    assert twins("twins") > 10 * twins("households") > 0


def test_institutions_hold_hundreds():
    assert max(people_sharing(generate("institutions"), "house_number", "postcode").values()) > 400


def test_groups_are_large_and_sparse():
    sample = generate("groups")
    assert max(map(len, by_entity(sample))) == 30
    assert sample.sources["a"]["surname"].null_count > 2000


def test_some_nationalities_have_few_surnames():
    surnames = people_sharing(generate("registry"), "nationality", "surname")
    assert surnames.most_common(1)[0][1] > 150


def test_the_command_writes_what_the_function_returns(tmp_path):
    assert main(["sample", str(tmp_path), "--records", "50"]) == 0
    assert main(["sample", str(tmp_path), "--records", "60", "--scenario", "registry"]) == 0
    sample = generate("registry", 60)
    assert tomllib.loads((tmp_path / "job.toml").read_text()) == sample.job
    assert pq.read_table(tmp_path / "truth") == sample.truth
    assert [path.name for path in tmp_path.glob("*.csv")] == ["a.csv"]


@pytest.mark.parametrize("option", ["--records=0", "--records=999999999999", "--seed=-1"])
def test_impossible_requests_are_refused(tmp_path, option):
    assert main(["sample", str(tmp_path / "out"), option]) == 2
    assert not (tmp_path / "out").exists()
