"""What a run would meet: each field's completeness and frequent values, and each pass's cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pyspark.sql import DataFrame

from linkage.block.choose import with_passes
from linkage.block.counts import Counts, check_budget, take_census
from linkage.block.drawn import Drawn, draw_records
from linkage.errors import InputError
from linkage.job import Job
from linkage.job.layout import Layout
from linkage.prepare.guess import STOCK_DATES
from linkage.report.fields import OUTSTANDING, THIN_TYPES
from linkage.spark.post import slots
from linkage.standardise.shards import Shards, standardise

FREQUENT_VALUES = 5
FEWEST_SHOWN = 5  # drawn records; a rarer value would point to a person
CODED_TYPES = ("category", "initial", "number", "year", "house_number")
STOCK_WORDS = r"UNK(NOWN)?|NONE|NULL|NAN?|MISSING|REFUSED|TEST|BABY|[FL]NU|NO(T)? (FIXED|KNOWN).*"
STOCK_VALUES = "|".join([r"(.)\1{2,}|0?12345\d*|9999-.*", *STOCK_DATES])


@dataclass(frozen=True)
class FieldProfile:
    name: str
    filled: list[float]  # the share of each source's records
    discarded: int
    distinct: int
    frequent: dict[str, int]  # cleaned values and their records, estimated from the sample
    placeholders: dict[str, int]  # likewise


@dataclass(frozen=True)
class Profile:
    layout: Layout  # with its passes written out
    records: list[int]  # for each source
    fields: list[FieldProfile]
    counts: Counts
    refusal: str  # what a run would say of these passes, if it would stop


def profile(job: Job, sources: Mapping[str, DataFrame]) -> Profile:
    layout = Layout.of(job)
    shards = standardise(layout, sources)
    try:
        layout, drawn = with_passes(layout, shards), draw_records(layout, shards)
        counts = take_census(layout, shards, slots(sources[job.sources[0].name].sparkSession))
    finally:
        shards.stored.release()
    try:
        check_budget(layout, counts)
        refusal = ""
    except InputError as error:
        refusal = str(error)
    fields = [_field(layout, shards, counts, drawn, n) for n in range(len(job.fields))]
    return Profile(layout, shards.records.tolist(), fields, counts, refusal)


def _field(
    layout: Layout, shards: Shards, counts: Counts, drawn: Drawn | None, number: int
) -> FieldProfile:
    name, field = list(layout.job.fields.items())[number]
    distinct, filled = counts.values[number].totals[:2].sum(axis=1).tolist()
    common = _common_values(drawn, number) if drawn else {}
    usual = filled / max(distinct, 1)
    return FieldProfile(
        name,
        (shards.filled[:, number] / np.maximum(shards.records, 1)).tolist(),
        int(shards.discarded[:, number].sum()),
        distinct,
        dict(list(common.items())[:FREQUENT_VALUES]),
        {v: n for v, n in common.items() if _is_placeholder(field.type, v, n / usual)},
    )


def _common_values(drawn: Drawn, number: int) -> dict[str, int]:
    """The commonest first."""
    column = drawn.records.columns[number]
    scales = drawn.sizes / np.maximum(drawn.taken, 1)
    records = np.rint(np.bincount(column.codes, scales[drawn.records.sources])).astype(np.int64)
    shown = (np.bincount(column.codes) >= FEWEST_SHOWN) & (column.hashes != 0)
    found = zip(column.values.filter(shown).to_pylist(), records[shown].tolist(), strict=True)
    return dict(sorted(found, key=lambda item: (-item[1], item[0])))


def _is_placeholder(kind: str, value: str, times_usual: float) -> bool:
    return bool(
        re.fullmatch(STOCK_WORDS, value)
        or (kind not in CODED_TYPES and re.fullmatch(STOCK_VALUES, value))
        or (kind in THIN_TYPES and times_usual > OUTSTANDING)
    )
