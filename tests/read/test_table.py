import datetime
import decimal
import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linkage.errors import InputError
from linkage.read import as_text, delimited, find_column, read_errors, read_table

PLAIN = 'id,surname\n007,NA\n2,"Núñez, ""Jo"""\n3,Null\n'
ROWS = [("007", "NA"), ("2", 'Núñez, "Jo"'), ("3", "Null")]


def rows(spark, path, **options):
    frame = read_table(spark, path, **options)
    with read_errors():
        return [
            tuple(row)
            for row in frame.select(*(as_text(frame, c) for c in frame.columns)).collect()
        ]


@pytest.fixture(params=["checked whole", "guarded in the pass"])
def write(request, tmp_path, monkeypatch):
    if request.param != "checked whole":
        monkeypatch.setattr(delimited, "CHECKED_BYTES", 0)
        monkeypatch.setattr("linkage.read.files.HEAD_BYTES", 32)

    def written(content, name="a [1].csv"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return written


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("\ufeff" + PLAIN.replace("\n", "\r\n"), None),
        (PLAIN.replace("\n", "\r\n", 2), None),
        (PLAIN.replace("\n", "\r"), None),
        ("Members\n\n" + PLAIN + ",\n  \n,,,\n", None),
        (PLAIN.replace(",", ";").replace("z;", "z,"), "windows-1252"),
        (PLAIN.replace(",", "\t").replace("z\t", "z,"), "utf-16"),
    ],
)
def test_ways_of_saving(spark, write, text, encoding):
    assert rows(spark, write(text.encode(encoding or "utf-8")), encoding=encoding) == ROWS


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"4,Secret,more\n", "header"),
        (b"Secret\n", "header"),
        (b"4,Secr\xe9t\n", "not valid UTF-8"),
        (b'4,"Secret\n5,Lee\n', "not closed"),
        (b"Total,3\n", "holds totals"),
    ],
)
def test_bad_rows_are_refused_without_quoting_them(spark, write, row, cause):
    with pytest.raises(InputError, match=rf"a \[1\]\.csv.*{cause}") as refusal:
        rows(spark, write(PLAIN.encode() + row))
    assert "Secr" not in str(refusal.value)


@pytest.mark.parametrize(
    ("encoding", "separator", "name"),
    [("windows-1252", "€", "Šœ\u2019é"), ("shift_jis", "|", "ポ表")],
)
def test_other_encodings_leave_the_session_alone(spark, tmp_path, encoding, separator, name):
    text = f"{name}\nid,{name}\n#1,{name}\n,Lee\n".replace(",", separator)
    (path := tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert rows(spark, path, encoding=encoding, separator=separator) == [
        ("#1", name),
        (None, "Lee"),
    ]
    assert spark.conf.get("spark.sql.legacy.javaCharsets", None) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",,kg\n1,Lee,70\n", "under the header holds units"),
        ("1,Lee,70\n2,Ng,61.5\nTotal,,131.5\n,,\n", "line 4: the row holds totals"),
        (",,NA\n1,Lee,70\n2,Total,61.5\n", None),
    ],
)
def test_rows_of_units_and_totals_are_not_records(spark, tmp_path, text, cause):
    (path := tmp_path / "a.csv").write_text("id,name,weight\n" + text)
    if cause:
        with pytest.raises(InputError, match=cause):
            read_table(spark, path)
    else:
        assert len(rows(spark, path)) == 3


def test_folder_of_compressed_files_by_uri(spark, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv.gz").write_bytes(gzip.compress(PLAIN.encode()))
    assert rows(spark, tmp_path.as_uri()) == ROWS * 2
    (tmp_path / "c.csv").write_text("surname,id\nLee,9\n")
    with pytest.raises(InputError, match="another header"):
        read_table(spark, tmp_path)


def test_empty_and_missing_files(spark, tmp_path):
    for content in ("", "id,surname\n"):
        (tmp_path / "a.csv").write_text(content)
        assert rows(spark, tmp_path / "a.csv", columns=["id", "surname"]) == []
    with pytest.raises(InputError, match="no such file"):
        read_table(spark, tmp_path / "b.csv")


def test_typed_parquet_with_awkward_names(spark, tmp_path):
    born = datetime.datetime(1950, 1, 31, 23, 30)
    columns = {
        "addr.zip": [1234.0, float("nan")],
        "a`b": [12_345_678_901.0, 0.5],
        "First Name": [decimal.Decimal("7.00"), None],
        "born.at": pa.array([born, None], pa.timestamp("ns")),
        "group": [born.date(), None],
    }
    pq.write_table(pa.table(columns), path := tmp_path / "export")
    assert rows(spark, path) == [
        ("1234", "12345678901", "7", "1950-01-31", "1950-01-31"),
        (None, "0.5", None, None, None),
    ]
    assert spark.conf.get("spark.sql.legacy.parquet.nanosAsLong", None) is None
    frame = read_table(spark, path)
    assert find_column(frame, "first_name", "fields") == "First Name"
    with pytest.raises(InputError, match=r'a.csv has no column "grup" \(x\). Did you mean "group"'):
        find_column(frame, "grup", "x", "a.csv")


def test_catalog_tables_and_other_formats(spark, tmp_path):
    spark.range(2).createOrReplaceTempView("two_people")
    assert rows(spark, "two_people", format="table") == [("0",), ("1",)]
    with pytest.raises(InputError, match="no such table"):
        read_table(spark, "nobody", format="table")
    (tmp_path / "a.jsonl").write_text('{"id": 1}\n')
    assert rows(spark, tmp_path / "a.jsonl") == [("1",)]
