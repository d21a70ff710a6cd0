import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linkage import InputError, Job
from linkage.read import read_table
from linkage.report.checks import run_checks, verify_columns

DEATH = {"name": "alive", "require": "stays.`left on` <= deaths.died + 1", "type": "date"}


def job_with(*checks):
    sources = [{"name": name, "id": "id"} for name in ("stays", "deaths")]
    fields = {"sex": "category", "born": "year"}
    return Job.parse({"sources": sources, "fields": fields, "checks": list(checks)})


@pytest.fixture(scope="module")
def sources(spark, tmp_path_factory):
    stays = [
        ("1", "F", "1950", "2020-03-02"),
        ("2", "f", "1953", "2020-03-03"),
        ("3", "M", "1960", None),
        ("4", "M", "1970", "2030-01-01"),
    ]
    deaths = [("1", "F", "1951", "01.03.2020"), ("3", "F", None, "01.03.2020")]
    folder = tmp_path_factory.mktemp("checks")
    for name, rows, dated in (("stays", stays, "left on"), ("deaths", deaths, "died")):
        columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
        pq.write_table(pa.table(columns, ["id", "sex", "born", dated]), folder / f"{name}.parquet")
    return {
        name: read_table(spark, str(folder / f"{name}.parquet")) for name in ("stays", "deaths")
    }


def test_checks_count_and_list_the_pairs_that_fail(spark, sources):
    job = job_with(
        DEATH | {"format": {"deaths": "DD.MM.YYYY"}},
        {"name": "sex'); --", "require": "deaths.sex = stays.sex"},
        {"name": "age", "require": "abs(one.born - other.born) <= 2 or one.born < 1900"},
    )
    members = [("stays", "1", 7), ("stays", "2", 7), ("deaths", "1", 7), ("stays", "4", 9)]
    members += [("stays", "3", 8), ("deaths", "3", 8)]
    clusters = spark.createDataFrame(members, "source string, record_id string, cluster_id long")
    verify_columns(job, sources)
    counts, failures = run_checks(job, sources, clusters)
    assert [(c["checked"], c["failed"]) for c in counts] == [(2, 1), (3, 1), (3, 1)]
    assert set(map(tuple, failures.collect())) == {
        ("alive", "stays", "2", "deaths", "1", 7),
        ("sex'); --", "stays", "3", "deaths", "3", 8),
        ("age", "stays", "1", "stays", "2", 7),
    }


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"require": "stays.left < deaths.died"}, r'no column "left" \(checks\[1\]\)'),
        ({"format": "QQ"}, r"checks\[1\].format"),
    ],
)
def test_a_check_that_could_not_run_is_refused_before_reading(sources, check, message):
    with pytest.raises(InputError, match=message):
        verify_columns(job_with(DEATH | check), sources)


@pytest.mark.parametrize(
    ("require", "message"),
    [
        ("print(stays.sex) = deaths.sex", "is not a condition"),
        ("stays.born.real = deaths.born", "is not a condition"),
        ("stays.born ** 9 = deaths.born", "is not a condition"),
        ("stays.born + deaths.born", "is not a condition"),
        ("stays.sex + 1 = deaths.sex", "is not a condition"),
        ("1 < 2", "is not a condition"),
        ("(" * 240 + "stays.born", "is not a condition"),
        ("stay.born = deaths.born", 'no source "stay". Did you mean "stays"'),
        ("stays.born > 1900", "two sources"),
        ("one.born = deaths.born", "two sources"),
        ("stays.born = deaths.sex", "compares number with text"),
        ("stays.left = deaths.died", '"left" is not a field, so give its type'),
    ],
)
def test_bad_conditions_are_refused(require, message):
    with pytest.raises(InputError, match=rf"checks\[1\].require: .*{message}"):
        job_with({"name": "x", "require": require})


def test_a_column_has_one_type_and_a_check_one_name():
    with pytest.raises(InputError, match="another type"):
        job_with(DEATH, DEATH | {"name": "again", "type": "number"})
    with pytest.raises(InputError, match="name of its own"):
        job_with(DEATH, DEATH)
