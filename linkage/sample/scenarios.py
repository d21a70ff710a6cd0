"""The samples on offer, each a situation that linkage finds hard in its own way."""

from collections.abc import Callable
from functools import partial

import numpy as np

from linkage.errors import InputError, did_you_mean
from linkage.sample.businesses import businesses
from linkage.sample.people import groups, two_files
from linkage.sample.registry import registry
from linkage.sample.tables import Sample

MOST_RECORDS = 20_000_000  # a sample is made in memory

SCENARIOS: dict[str, Callable[[np.random.Generator, int], Sample]] = {
    "households": two_files,
    "no-overlap": partial(two_files, overlap=0.0),
    "full-overlap": partial(two_files, overlap=1.0),
    "twins": partial(two_files, twin_rate=0.8),
    "institutions": partial(two_files, in_institutions=0.3),
    "groups": groups,
    "registry": registry,
    "businesses": businesses,
}


def generate(scenario: str = "households", records: int = 10_000, seed: int = 1) -> Sample:
    """Invent `records` records in all. The same arguments give the same sample.

    >>> sample = generate(records=100)
    >>> {name: table.num_rows for name, table in sample.sources.items()}
    {'a': 50, 'b': 50}
    """
    if scenario not in SCENARIOS:
        raise InputError(f'There is no scenario "{scenario}".{did_you_mean(scenario, SCENARIOS)}')
    if not 2 <= records <= MOST_RECORDS:
        raise InputError(f"A sample has from 2 to {MOST_RECORDS:,} records, not {records:,}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    return SCENARIOS[scenario](np.random.default_rng(seed), records)
