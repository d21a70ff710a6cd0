import memory
import numpy as np
import pytest
from people import errors

from linkage.sample.noise import miswrite
from linkage.sample.people import PASSES, PERSON, PLACE
from linkage.sample.population import Region, households, take
from linkage.sample.tables import tabulate
from linkage.sample.words import common_names


@pytest.mark.parametrize("seed", [1, 3])
def test_relatives_with_many_records_each_are_neither_split_nor_merged(seed):
    rng = np.random.default_rng(seed)
    people = households(rng, 16, common_names(rng), Region(rng, 16))
    records = take(people, np.repeat(np.arange(16), rng.integers(10, 120, 16)))
    miswrite(rng, records, blank_rate=0.1)
    sample = tabulate(rng, [records], PERSON | PLACE, PASSES)
    false, missed, true = errors(memory.run(sample.job, sample.sources), sample.truth)
    assert false < 0.01 * true
    assert missed < 0.05 * true
