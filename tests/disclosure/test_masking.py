import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from linkage.cli import main
from linkage.disclosure import Masking, mask, recover
from linkage.errors import InputError
from udfs.disclosure.noise import Noise, normals
from udfs.parcels import Parcel, wrap

COLUMNS = ["net pay", "other.income", "total"]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    rng = np.random.default_rng(1)
    region = rng.choice(["north", "south"], 20_000, p=[0.2, 0.8])
    pay = rng.lognormal(np.where(region == "north", 3.5, 3), 0.3)
    other = np.where(region == "north", -0.5, 0.5) * pay + rng.normal(1e6, 5, len(pay))
    table = pd.DataFrame(dict(zip(COLUMNS, [pay, other, pay + other], strict=True)))
    table = table.assign(id=range(len(pay)), region=region, name="secret name")
    path = tmp_path_factory.mktemp("people") / "people.parquet"
    table.to_parquet(path)
    return table, str(path)


@pytest.mark.parametrize("rescale", [False, True])
def test_moments_are_recovered_within_sampling_error(spark, people, rescale):
    table, path = people
    masking = Masking(COLUMNS, 0.5, rescale)
    recovered = recover(mask(spark.read.parquet(path), masking, secret="s"), masking, ["region"])
    noise = 0.5 * table[COLUMNS].var().to_numpy()
    for key, part in [((), table), *table.groupby(["region"])]:
        found, values = recovered[key], part[COLUMNS]
        seen = values.var().to_numpy() + noise
        assert found.count == len(part)
        assert (abs(found.mean - values.mean()) < 4 * np.sqrt(noise / len(part))).all()
        error = np.sqrt(2 * np.outer(seen, seen) / len(part))
        assert (abs(found.covariance - values.cov().to_numpy()) < 4 * error).all()


def test_noise_is_fresh_unless_a_secret_repeats_it_whatever_the_partitions(spark):
    frame = spark.sql(
        "select * from values (1, 'a'), (1, 'a'), (5, null), (null, 'c') t(x, y)"
    ).coalesce(1)

    def release(frame, **options):
        return sorted(row.x for row in mask(frame, Masking(["x"]), **options).fillna(-99).collect())

    first = release(frame, secret="s")
    assert len(set(first)) == 4 and first[0] == -99  # twins differ, and a blank stays blank
    assert release(frame.repartition(3), secret="s") == pytest.approx(first)
    assert set(release(frame)) & set(release(frame)) == {-99}


def test_the_draws_are_independent_standard_normals():
    draws = normals(b"key", np.column_stack([np.zeros(20_000, int), np.arange(20_000)]), 3)
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.01
    assert np.corrcoef(draws.T) == pytest.approx(np.eye(3), abs=0.03)


def test_equal_rows_are_not_released_side_by_side():
    rows = pa.table({"digest": np.arange(1_000) // 2, "x": np.arange(1_000.0) // 2})
    noise = Noise([0], np.array([[0.01]]), np.zeros(1), 1, b"key")
    (batch,) = noise.add(wrap([Parcel("rows", rows)]))
    values = batch["x"].to_numpy().round()
    assert sorted(values) == rows["x"].to_pylist()
    assert (np.diff(values) == 0).sum() < 10


def test_the_command_releases_only_what_is_named_and_never_the_secret(spark, people, tmp_path):
    secret, output = "0123456789abcdef", tmp_path / "out"
    (tmp_path / "key").write_text(secret)
    options = ["--by", "region", "--secret-file", str(tmp_path / "key"), "--output", str(output)]
    assert main(["mask", people[1], "--columns", *COLUMNS, *options]) == 0
    records = pd.read_parquet(output / "records")
    assert list(records) == [*COLUMNS, "region"]
    assert np.allclose(records["net pay"] + records["other.income"], records.total, 0, 1e-6)
    assert not any(secret.encode() in file.read_bytes() for file in output.rglob("*.*"))
    subdomains = [row["subdomain"] for row in json.loads((output / "moments.json").read_text())]
    assert subdomains == [{}, {"region": "north"}, {"region": "south"}]


@pytest.mark.parametrize(
    ("column", "message"),
    [("text", "not numeric"), ("day", "not numbers"), ("same", "constant")],
)
def test_columns_that_noise_cannot_hide_are_refused(spark, column, message):
    frame = spark.range(3).selectExpr("'x' as text", "current_date() as day", "0.1d as same")
    with pytest.raises(InputError, match=message):
        mask(frame, Masking([column]))
