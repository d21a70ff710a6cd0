"""One pair's weight, taken apart field by field with the kernel that scored it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from linkage.errors import InputError, did_you_mean
from linkage.estimate.mixture import posterior
from linkage.estimate.model import Model
from linkage.estimate.stored import Trained
from linkage.job import Job
from linkage.job.layout import Layout
from linkage.standardise.shards import cleaning_of
from udfs.block.keys import pass_keys, shared_passes
from udfs.clean import clean
from udfs.compare.levels import RARITIES
from udfs.compare.rules import compile_rules
from udfs.compare.states import pair_states
from udfs.compare.vocabulary import build_vocabulary
from udfs.compare.weights import field_log, mixture_weight
from udfs.records import Column, Records


class Record(NamedTuple):
    source: str
    id: str
    values: Mapping[str, str | None]  # as written, under the names that the job gives its columns


@dataclass(frozen=True)
class Step:
    field: str
    written: tuple[str | None, ...]  # the two records' values
    cleaned: tuple[str | None, ...]
    level: str | None  # None: a value is missing
    records: tuple[int, int] | None  # least and most that hold the commoner value, if that counts
    weight: float  # bits added to those of the fields before it


@dataclass(frozen=True)
class Outcome:
    """What the run made of the pair, knowing its rivals and clusters."""

    match_weight: float | None  # None: the pair was not written
    match_probability: float | None
    decision: str
    same_cluster: bool


@dataclass(frozen=True)
class Explanation:
    left: tuple[str, str]  # source and id, in the order of a run's pairs
    right: tuple[str, str]
    steps: tuple[Step, ...]
    match_weight: float  # the sum of the steps
    prior_weight: float  # log2 odds that a random pair of these sources is a match
    classes: dict[str, float]  # the probability of each, from this pair alone
    passes: tuple[str, ...]
    match_keys: tuple[str, ...]  # the passes that are deterministic
    outcome: Outcome | None = None


def explain_records(trained: Trained, left: Record, right: Record) -> Explanation:
    """Weigh two records under a trained model. This needs no Spark."""
    layout, model = Layout.of(trained.job), trained.model
    pair = sorted((left, right), key=lambda r: (source_number(trained.job, r.source), r.id))
    records = _standardise(trained, layout, pair)
    scope = int(layout.scopes.between[records.sources[0], records.sources[1]])
    if left[:2] == right[:2]:
        raise InputError("Name two different records.")
    if scope < 0:
        raise InputError(f'Source "{left.source}" is unique, so its records are never compared.')

    vocabulary = build_vocabulary(records, model.fields)
    ends = np.arange(2, dtype=np.int32)
    [states] = pair_states(vocabulary, compile_rules(model.fields.comparisons), ends[:1], ends[1:])
    logs = np.zeros((len(states) + 1, len(model.classes)))  # of the first 0, 1, 2... fields
    for field, cls in np.ndindex(len(states), len(model.classes)):
        logs[field + 1, cls] = logs[field, cls] + field_log(model.weights, cls, field, states)
    totals = np.array([0, *(mixture_weight(model.weights, scope, row) for row in logs[1:])])
    shares, _ = posterior(np.log(model.sizes[scope]) + logs[-1] * np.log(2))
    passes = layout.with_words(model.fields).passes
    [bits] = shared_passes(pass_keys(records, passes), passes, ends[:1], ends[1:])
    found = [number for number in range(len(passes)) if bits >> number & 1]
    return Explanation(
        left=pair[0][:2],
        right=pair[1][:2],
        steps=tuple(_steps(model, pair, records, states, np.diff(totals))),
        match_weight=float(totals[-1]),
        prior_weight=float(model.prior_weights[scope]),
        classes={cls.name: float(p) for cls, p in zip(model.classes, shares, strict=True)},
        passes=tuple(layout.pass_names[number] for number in found),
        match_keys=tuple(layout.pass_names[n] for n in found if n < layout.match_keys),
    )


def source_number(job: Job, name: str) -> int:
    names = [source.name for source in job.sources]
    if name not in names:
        advice = did_you_mean(name, names) or f" The sources are {', '.join(names)}."
        raise InputError(f'The run has no source "{name}".{advice}')
    return names.index(name)


def _standardise(trained: Trained, layout: Layout, pair: list[Record]) -> Records:
    sources = [source_number(trained.job, record.source) for record in pair]
    columns = []
    for name, field in layout.columns.items():
        values = []
        for record, source in zip(pair, sources, strict=True):
            cleaning = cleaning_of(name, field, trained.job.sources[source])
            cleaning = replace(cleaning, day_first=trained.day_first[record.source].get(name))
            values.append(clean(pa.array([record.values.get(name) or ""]), cleaning))
        columns.append(Column.encode(pa.concat_arrays(values)))
    return Records(np.array(sources, np.int8), pa.array([r.id for r in pair]), tuple(columns))


def _steps(
    model: Model, pair: list[Record], records: Records, states: np.ndarray, weights: np.ndarray
) -> Iterator[Step]:
    for field, comparison in enumerate(model.fields.comparisons):
        column, state = records.columns[field], int(states[field])
        level, rarity = comparison.level_of(states)[field], state % RARITIES
        most = 2 << model.fields.values[field].floor + rarity
        counted = state != comparison.missing and comparison.level_has_rarity[level]
        yield Step(
            field=comparison.name,
            written=tuple(record.values.get(comparison.name) for record in pair),
            cleaned=tuple(value or None for value in column.values.take(column.codes).to_pylist()),
            level=[*comparison.level_names, None][level],
            records=(most // 2 + 1 if rarity else 1, most) if counted else None,
            weight=float(weights[field]),
        )
