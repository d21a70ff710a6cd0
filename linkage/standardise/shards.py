"""The one pass over the input: every source, cleaned and stored as shards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from linkage.errors import InputError
from linkage.job.layout import Layout
from linkage.job.schema import Field, Source
from linkage.job.subgroups import subgroup_parts
from linkage.read import as_text, find_column, read_errors
from linkage.read.scans import of_columns, post_of
from linkage.spark.post import Keep, Post
from linkage.standardise.dates import check_order, settle_order
from udfs.clean import Cleaning, DateEvidence
from udfs.compare.groups import GroupCounter
from udfs.increment.digests import Digesting
from udfs.parcels import Opener
from udfs.standardise import Standardiser

PARSED_TYPES = ("date", "year", "number", "coordinates")
DayOrders = dict[str, dict[str, bool]]  # by source and column, whether the day comes first


class Text(NamedTuple):
    """Rows of a source, from `select_text`."""

    source: int
    frame: DataFrame
    wanted: np.ndarray | None = None  # the keys of the only records to take


@dataclass(frozen=True)
class Shards:
    stored: Post
    day_first: DayOrders  # where the data had to settle it
    records: np.ndarray  # (sources,)
    filled: np.ndarray  # (sources, columns) records with a value
    discarded: np.ndarray  # (sources, columns) unreadable values, placeholders apart
    groups: list[dict[str, Any]]  # the sizes of the report's subgroups in each shard

    @property
    def post(self) -> Post:
        return self.stored.only("shard")

    def notes(self) -> dict[str, Any]:
        """All but the parcels, as JSON holds it."""
        counts = {name: getattr(self, name).tolist() for name in ("records", "filled", "discarded")}
        return {"day_first": self.day_first, "groups": self.groups, "counts": counts}

    @classmethod
    def open(cls, stored: Post, notes: Mapping[str, Any]) -> "Shards":
        counts = {name: np.array(found, np.int64) for name, found in notes["counts"].items()}
        return cls(stored, notes["day_first"], groups=notes["groups"], **counts)


def standardise(
    layout: Layout,
    frames: Mapping[str, DataFrame],
    keep: Keep = lambda post: post.stored(),
    day_first: DayOrders | None = None,
    digested: bool = False,
) -> Shards:
    """`day_first` is what a saved model knows. If `digested`, "digests" are stored too."""
    sources = enumerate(layout.job.sources)
    texts = [Text(n, select_text(layout, source, frames[source.name])) for n, source in sources]
    shards, unsettled = clean_texts(layout, texts, day_first or {}, keep, digested)
    try:
        if unsettled:
            settled = {source: dict(own) for source, own in shards.day_first.items()}
            for (source, column), evidence in unsettled.items():
                order = settle_order(evidence, _where(layout, source, column))
                settled[layout.job.sources[source].name][list(layout.columns)[column]] = bool(order)
            shards.stored.release()
            shards, _ = clean_texts(layout, texts, settled, keep, digested)
        _check_readable(layout, shards)
    except BaseException:
        shards.stored.release()
        raise
    return shards


def clean_texts(
    layout: Layout, texts: Sequence[Text], day_first: DayOrders, keep: Keep, digested: bool
) -> tuple[Shards, dict[tuple[int, int], DateEvidence]]:
    """Some sources' shards, and the evidence of each (source, column) whose order is unknown."""
    sources = layout.job.sources
    day_first = {source.name: day_first.get(source.name, {}) for source in sources}
    posts = [post_of(text.frame, _cleaner(layout, text, day_first, digested)) for text in texts]
    with read_errors():
        stored = keep(Post.join(*posts))
    try:
        with read_errors():
            found = stored.only("records", "columns", "groups").collect()
        counts = _totals(found.get("records"), ["records", "no_id"], {"source": len(sources)})
        for source, empty in zip(sources, counts["no_id"], strict=True):
            if empty:
                raise InputError(
                    f'{title(source)}: the id "{source.id}" is empty in {empty:,} of the records.'
                )
        names = ["filled", "discarded", *(field.name for field in fields(DateEvidence))]
        shape = {"source": len(sources), "column": len(layout.columns)}
        accounts = _totals(found.get("columns"), names, shape)
        unsettled = _unsettled(layout, day_first, accounts)
    except BaseException:
        stored.release()
        raise
    groups = found["groups"].to_pylist() if "groups" in found else []
    filled, discarded = accounts["filled"], accounts["discarded"]
    return Shards(stored, day_first, counts["records"], filled, discarded, groups), unsettled


def select_text(layout: Layout, source: Source, frame: DataFrame) -> DataFrame:
    """The id and then each column, as text and under names that Spark cannot mistake."""
    other = "a key, or report.subgroups" if layout.job.report.subgroups else "a key"
    wanted = [(source.id, f'the id of source "{source.name}"')] + [
        (
            field.columns.get(source.name, name),
            f"fields.{name}" if name in layout.job.fields else other,
        )
        for name, field in layout.columns.items()
    ]
    found = [find_column(frame, column, where, title(source)) for column, where in wanted]
    text = frame.select([as_text(frame, column).alias(f"_{n}") for n, column in enumerate(found)])
    return of_columns(text, frame, found)


def title(source: Source) -> str:
    """How a message names a source."""
    return source.path or f'Source "{source.name}"'


def cleaning_of(name: str, field: Field, source: Source) -> Cleaning:
    date_format, part = (
        setting.get(source.name) if isinstance(setting, dict) else setting
        for setting in (field.format, field.part)
    )
    try:
        words = tuple(field.words.items())
        return Cleaning(field.type, date_format, None, field.missing, part, words, field.decimal)
    except ValueError as error:
        raise InputError(f"fields.{name}: {error}.") from None


def _cleaner(layout: Layout, text: Text, day_first: DayOrders, digested: bool) -> Opener:
    source = layout.job.sources[text.source]
    cleanings = tuple(
        replace(cleaning_of(name, field, source), day_first=day_first[source.name].get(name))
        for name, field in layout.columns.items()
    )
    task = GroupCounter(Standardiser(text.source, cleanings), subgroup_parts(layout))
    return Digesting(task, text.source, text.wanted) if digested else task


def _totals(table: pa.Table | None, names: list[str], by: dict[str, int]) -> dict[str, np.ndarray]:
    totals = {name: np.zeros(tuple(by.values()), np.int64) for name in names}
    for name, total in totals.items() if table else ():
        np.add.at(total, tuple(table[key].to_numpy() for key in by), table[name].to_numpy())  # type: ignore[index]
    return totals


def _unsettled(
    layout: Layout, day_first: DayOrders, accounts: dict[str, np.ndarray]
) -> dict[tuple[int, int], DateEvidence]:
    unsettled = {}
    for source, column in np.argwhere(accounts["ambiguous"]).tolist():
        evidence = DateEvidence(
            *(int(accounts[f.name][source, column]) for f in fields(DateEvidence))
        )
        known = day_first[layout.job.sources[source].name].get(list(layout.columns)[column])
        if known is None:
            unsettled[source, column] = evidence
        else:
            check_order(evidence, known, _where(layout, source, column))
    return unsettled


def _check_readable(layout: Layout, shards: Shards) -> None:
    for source, column in np.argwhere((shards.filled == 0) & (shards.discarded > 0)):
        name, field = list(layout.columns.items())[column]
        cleaning = cleaning_of(name, field, layout.job.sources[source])
        if cleaning.kind in PARSED_TYPES:
            expected = cleaning.date_format or cleaning.kind
            hint = ' For day numbers such as 29251, it is "spreadsheet".' * (expected == "date")
            raise InputError(
                f"{_where(layout, source, column)}: none of the "
                f"{shards.discarded[source, column]:,} "
                f"values can be read as {expected}. Check the field's type and format.{hint}"
            )


def _where(layout: Layout, source: int, column: int) -> str:
    own, (name, field) = layout.job.sources[source], list(layout.columns.items())[column]
    return f'{title(own)}, column "{field.columns.get(own.name, name)}"'
