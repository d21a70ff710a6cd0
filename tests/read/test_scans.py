import csv
import datetime
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkage import InputError
from linkage.read import as_text, read_errors, read_table, tidy
from linkage.read.encoding import Encoding
from linkage.read.layout import find_layout
from linkage.read.scans import of_columns, post_of
from udfs.parcels import Parcel
from udfs.scan import scan

TABLE = pa.table(
    {
        "id": [1, -20, 2**62],
        "name": ["Zoë", None, ""],
        "born": [datetime.date(1980, 1, 31), None, datetime.date(987, 6, 5)],
        "height": [1.0, 1.5, None],
    }
)


def rows_of(frame, columns, direct):
    text = frame.select([as_text(frame, c).alias(f"_{n}") for n, c in enumerate(columns)])
    post = post_of(
        of_columns(text, frame, columns) if direct else text,
        lambda batches: [Parcel("rows", pa.Table.from_batches([b])) for b in batches],
    )
    with read_errors():
        rows = post.collect()["rows"].sort_by("_0").to_pylist()
    return rows, bool(post.frame.inputFiles())


@pytest.fixture
def file(tmp_path):
    pq.write_table(TABLE, tmp_path / "people.parquet", row_group_size=2)
    return tmp_path / "people.parquet"


def test_tasks_read_the_text_that_spark_would(spark, file):
    frame, columns = read_table(spark, file), ["id", "name", "born", "name"]
    expected, through_spark = rows_of(frame, columns, direct=False)
    assert through_spark
    assert rows_of(frame, columns, direct=True) == (expected, False)


def test_other_types_and_derived_frames_go_through_spark(spark, file):
    frame = read_table(spark, file)
    assert rows_of(frame, ["height"], direct=True)[1]
    assert rows_of(frame.where("id = 1"), ["id"], direct=True) == ([{"_0": "1"}], True)


def test_a_damaged_file_is_named(spark, file):
    whole = file.read_bytes()
    file.write_bytes(whole[:4] + b"\xff" * 60 + whole[64:])
    with pytest.raises(InputError, match=r"people\.parquet: it is damaged"):
        rows_of(read_table(spark, file), ["id"], direct=True)


TIDY = (
    'Café list\r\n\r\nid;name;note\r\n1;Zoë;"a;b"\r\n2;"O""Hara\nof\n\nid;";\r\n'
    '3;NA;0\t7\r\n4;Šœ;""\r\n'
)
UTF_8 = Encoding.named("UTF-8", "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "windows-1252"])
def test_tasks_read_a_tidy_csv_as_spark_would(spark, tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(tidy, "PIECE_BYTES", 20)
    (tmp_path / "people.csv").write_bytes((TIDY + ";;\r\n\r\n").encode(encoding))
    frame = read_table(spark, tmp_path / "people.csv", encoding=encoding)
    columns = ["id", "name", "note"]
    (expected, _), (rows, through_spark) = (rows_of(frame, columns, d) for d in (False, True))
    assert len(rows) == 4 and not through_spark
    assert rows == [{name: value or "" for name, value in row.items()} for row in expected]


@pytest.mark.parametrize(
    "line",
    [
        b"5;Lee",
        b"5;Lee;x;y",
        b'5;"Lee;x',
        b'5;"Lee\n6;"Ng";x',
        b'5; "Lee";x',
        b"5;L\xe9e;x",
        "5;L\ufffde;x".encode(),
        b";;\n5;Lee;x",
        "Café list;;".encode(),
        b"ID;Name;Note",
        b"Total;;12",
    ],
)
def test_a_csv_with_any_other_line_is_left_to_spark(tmp_path, line):
    file, layout = tmp_path / "people.csv", find_layout(TIDY, None, ())
    file.write_bytes(TIDY.encode())
    assert tidy.tidy_pieces({str(file): layout}, UTF_8)
    file.write_bytes(TIDY.encode() + line)
    assert tidy.tidy_pieces({str(file): layout}, UTF_8) is None


CELL = st.text('ab ,"\n\r\té', max_size=5)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=12), st.integers(40, 80))
@settings(derandomize=True, deadline=None, max_examples=60)
def test_pieces_hold_what_the_csv_module_wrote(tmp_path_factory, cells, size):
    rows = [[str(number), *row] for number, row in enumerate(cells)]
    layouts, folder = {}, tmp_path_factory.mktemp("pieces")
    for name, header in (("a", "id,First Name,note\n"), ("b", "ID,first_name,Note\n")):
        with open(folder / name, "w", encoding="utf-8", newline="") as file:
            file.write(header)
            csv.writer(file).writerows(rows)
        layouts[str(folder / name)] = find_layout(header, ",", ())
    with patch.object(tidy, "PIECE_BYTES", size):
        batches = scan(tidy.tidy_pieces(layouts, UTF_8), ["id", "First Name", "note"])
    assert [list(row.values()) for batch in batches for row in batch.to_pylist()] == rows * 2
