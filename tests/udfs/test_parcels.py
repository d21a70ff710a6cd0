import numpy as np
import pyarrow as pa

from udfs.parcels import Parcel, wrap


def test_wrapped_parcels_are_freed():
    """Arrow never releases a memoryview that it has made an array of."""
    table, before = pa.table({"n": np.arange(10_000)}), pa.total_allocated_bytes()
    assert sum(len(batch) for batch in wrap([Parcel("rows", table)] * 20)) == 20
    assert pa.total_allocated_bytes() <= before
