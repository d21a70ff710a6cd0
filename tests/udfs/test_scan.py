import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from udfs.scan import RowGroup, scan


@pytest.mark.parametrize("rows", [2, 6])
def test_a_file_replaced_after_it_was_listed_is_not_read_in_part(tmp_path, rows):
    file = str(tmp_path / "people.parquet")
    listed = [RowGroup(file, 0, 2), RowGroup(file, 1, 1)]
    pq.write_table(pa.table({"id": range(3)}), file, row_group_size=2)
    assert [id_ for b in scan(listed, ["id"]) for id_ in b["_0"].to_pylist()] == ["0", "1", "2"]
    pq.write_table(pa.table({"id": range(rows)}), file, row_group_size=2)
    with pytest.raises(OSError, match=r"FILE_NOT_EXIST in file .*people\.parquet"):
        list(scan(listed, ["id"]))
