"""Calling the comparison kernel on a few cleaned values."""

import numpy as np
import pyarrow as pa

from linkage import Job
from linkage.job.layout import Layout
from udfs.block.frequencies import Frequencies
from udfs.compare.rules import compile_rules
from udfs.compare.states import pair_states
from udfs.compare.vocabulary import Fields, build_vocabulary
from udfs.records import Column, Records


def mistype(rng, text, alphabet, edits):
    for _ in range(edits):
        at, new = rng.randrange(len(text) + 1), rng.choice(alphabet)
        head, tail = text[:at], text[at:]
        text = head + rng.choice([new + tail, new + tail[1:], tail[1:], tail[:2][::-1] + tail[2:]])
    return text


def records_of(*columns):
    encoded = tuple(Column.encode(pa.array(column, pa.string())) for column in columns)
    count = len(columns[0])
    return Records(np.zeros(count, np.int8), pa.array(map(str, range(count))), encoded)


def comparisons_of(fields, passes=None):
    settings = {"sources": [{"name": "a", "id": "id"}], "fields": fields}
    return Layout.of(Job.parse(settings | {"blocking": {"passes": passes}})).comparisons


def states_of(fields, pairs, screened=True, frequencies=None):
    """(pairs, fields) for pairs of records, each a tuple of values."""
    comparisons, unknown = comparisons_of(fields), (Frequencies(),) * len(fields)
    records = records_of(*zip(*(record for pair in pairs for record in pair), strict=True))
    vocabulary = build_vocabulary(
        records, Fields(comparisons, frequencies or unknown, unknown, 999)
    )
    rules = compile_rules(comparisons)
    if not screened:
        rules.fields["unscreened"], rules.levels["most_lacking"] = 1, 64
        rules.levels["screened"] = rules.levels["needs_tags"] = False
    left = np.arange(0, len(records), 2, dtype=np.int32)
    return pair_states(vocabulary, rules, left, left + 1)


def levels_of(field, pairs, screened=True):
    """The name of the level, or None for missing, for each pair of values of one field."""
    [comparison] = comparisons_of({"x": field})
    states = states_of({"x": field}, [((a,), (b,)) for a, b in pairs], screened)[:, 0]
    return [[*comparison.level_names, None][level] for level in comparison.level_of(states)]
