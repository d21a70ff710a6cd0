"""How crowded the blocks are: the root of the sum of their squared sizes.

It bounds the pairs, and that of two sets of records together is at most the sum of their own. So an
increment can be held to the budget without counting the earlier records again.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from udfs.block.keys import pass_keys
from udfs.block.parts import Pass, key_rows
from udfs.parcels import Parcel
from udfs.records import Records


def measure_crowding(shards: Iterator[Parcel], passes: tuple[Pass, ...]) -> Iterator[Parcel]:
    for shard in shards:
        keys = np.split(pass_keys(Records.from_table(shard.table), passes), key_rows(passes)[1:-1])
        sizes = np.concatenate([np.unique(own[own != 0], return_counts=True)[1] for own in keys])
        yield Parcel("crowding", pa.table({"crowding": [np.linalg.norm(sizes)]}))
