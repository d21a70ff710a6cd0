import numpy as np
import pyarrow as pa

from udfs.records import Column, Records


def test_rows_are_gathered_from_tables_with_different_dictionaries():
    rng, tables, values = np.random.default_rng(0), [], []
    for size in (1, 40, 7):
        own = rng.choice(["", "ANN", "李", "BO", f"ONLY {size}"], size).tolist()
        ids = pa.array([str(len(values) + row) for row in range(size)])
        tables.append(Records(np.zeros(size, np.int8), ids, (Column.encode(pa.array(own)),)))
        values += own
    rows = rng.integers(len(values), size=30)
    found = Records.gather(pa.concat_tables([t.to_table() for t in tables]), rows)
    (column,) = found.columns
    assert found.ids.to_pylist() == [str(row) for row in rows]
    assert column.values.take(column.codes).to_pylist() == [values[row] for row in rows]
    assert sorted(column.values.to_pylist()) == sorted({values[row] for row in rows})
