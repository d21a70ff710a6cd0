"""The one pass over the input: every source, cleaned and stored as shards."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from linkage.errors import InputError
from linkage.job.layout import Layout
from linkage.job.schema import Field, Source
from linkage.read import as_text, find_column, read_errors
from linkage.spark.post import Post
from linkage.standardise.dates import settle_order
from udfs.clean import Cleaning, DateEvidence
from udfs.standardise import Standardiser

PARSED_TYPES = ("date", "year", "number", "coordinates")


@dataclass(frozen=True)
class Shards:
    stored: Post
    cleanings: tuple[tuple[Cleaning, ...], ...]  # for each source and column
    records: np.ndarray  # (sources,)
    filled: np.ndarray  # (sources, columns) records with a value
    discarded: np.ndarray  # (sources, columns) values that were placeholders or unreadable

    @property
    def post(self) -> Post:
        return self.stored.only("shard")


def standardise(layout: Layout, frames: Mapping[str, DataFrame]) -> Shards:
    sources = layout.job.sources
    texts = [select_text(layout, source, frames[source.name]) for source in sources]
    cleanings = tuple(
        tuple(cleaning_of(*c, source) for c in layout.columns.items()) for source in sources
    )
    shards, accounts = _read(layout, texts, cleanings)
    try:
        settled = _settle_dates(layout, cleanings, accounts)
        if settled != cleanings:
            shards.stored.release()
            shards, _ = _read(layout, texts, settled)
        _check_readable(layout, shards)
    except BaseException:
        shards.stored.release()
        raise
    return shards


def day_orders(layout: Layout, shards: Shards) -> dict[str, dict[str, bool]]:
    """By source and column, whether the day comes first, where the data had to settle it."""
    return {
        source.name: {
            n: c.day_first
            for n, c in zip(layout.columns, own, strict=True)
            if c.day_first is not None
        }
        for source, own in zip(layout.job.sources, shards.cleanings, strict=True)
    }


def select_text(layout: Layout, source: Source, frame: DataFrame) -> DataFrame:
    """The id and then each column, as text and under names that Spark cannot mistake."""
    wanted = [(source.id, f'the id of source "{source.name}"')] + [
        (
            field.columns.get(source.name, name),
            f"fields.{name}" if name in layout.job.fields else "a key",
        )
        for name, field in layout.columns.items()
    ]
    found = [find_column(frame, column, where, title(source)) for column, where in wanted]
    return frame.select([as_text(frame, column).alias(f"_{n}") for n, column in enumerate(found)])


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


def _read(
    layout: Layout, texts: list[DataFrame], cleanings: tuple[tuple[Cleaning, ...], ...]
) -> tuple[Shards, dict[str, np.ndarray]]:
    tasks = (Standardiser(number, own) for number, own in enumerate(cleanings))
    stored = Post.join(
        *(Post.of(text, task) for text, task in zip(texts, tasks, strict=True))
    ).stored()
    try:
        with read_errors():
            found = stored.only("records", "columns").collect()
        counts = _totals(found.get("records"), ["records", "no_id"], {"source": len(texts)})
        for source, empty in zip(layout.job.sources, counts["no_id"], strict=True):
            if empty:
                raise InputError(
                    f'{title(source)}: the id "{source.id}" is empty in {empty:,} of the records.'
                )
    except BaseException:
        stored.release()
        raise
    names = ["filled", "discarded", *(field.name for field in fields(DateEvidence))]
    accounts = _totals(
        found.get("columns"), names, {"source": len(texts), "column": len(layout.columns)}
    )
    return Shards(
        stored, cleanings, counts["records"], accounts["filled"], accounts["discarded"]
    ), accounts


def _totals(table: pa.Table | None, names: list[str], by: dict[str, int]) -> dict[str, np.ndarray]:
    totals = {name: np.zeros(tuple(by.values()), np.int64) for name in names}
    for name, total in totals.items() if table else ():
        np.add.at(total, tuple(table[key].to_numpy() for key in by), table[name].to_numpy())  # type: ignore[index]
    return totals


def _settle_dates(
    layout: Layout, cleanings: tuple[tuple[Cleaning, ...], ...], accounts: dict[str, np.ndarray]
) -> tuple[tuple[Cleaning, ...], ...]:
    settled = [list(own) for own in cleanings]
    for source, column in np.argwhere(accounts["ambiguous"]):
        evidence = DateEvidence(
            *(int(accounts[f.name][source, column]) for f in fields(DateEvidence))
        )
        order = settle_order(evidence, _where(layout, source, column))
        settled[source][column] = replace(settled[source][column], day_first=order)
    return tuple(map(tuple, settled))


def _check_readable(layout: Layout, shards: Shards) -> None:
    for source, column in np.argwhere((shards.filled == 0) & (shards.discarded > 0)):
        cleaning = shards.cleanings[source][column]
        if cleaning.kind in PARSED_TYPES and not cleaning.missing:
            expected = cleaning.date_format or cleaning.kind
            raise InputError(
                f"{_where(layout, source, column)}: none of the "
                f"{shards.discarded[source, column]:,} "
                f"values can be read as {expected}. Check the field's type and format."
            )


def _where(layout: Layout, source: int, column: int) -> str:
    own, (name, field) = layout.job.sources[source], list(layout.columns.items())[column]
    return f'{title(own)}, column "{field.columns.get(own.name, name)}"'
