"""A bounded look at a source: some of its rows, and the column that can serve as its id."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from linkage.errors import InputError
from linkage.prepare.guess import PERSONAL_NUMBER, RECORD_NUMBER, name_words, share
from linkage.read import as_text, read_errors
from linkage.read.encoding import ADVICE, LATIN_1
from linkage.read.scans import of_columns, post_of
from linkage.spark.post import Post, buckets_for, slots
from udfs.clean.text import without
from udfs.glimpse import by_value, count_distinct, draw_rows, merge_rows
from udfs.parcels import Opener

ROWS = 10_000
MOST_COLUMNS = 500
IDS_A_TASK = 4_000_000
MOST_ID_CANDIDATES = 4


@dataclass(frozen=True)
class Glimpse:
    id: str
    columns: dict[str, pa.Array]  # as text, and null where blank


def glimpse(frame: DataFrame, path: str) -> Glimpse:
    names = frame.columns
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{path} has {len(names):,} columns, and the limit is {MOST_COLUMNS}.")
    with read_errors():
        drawn = _post(frame, names, partial(draw_rows, ROWS))
        found = drawn.deliver(1).map(partial(merge_rows, ROWS)).collect()
        if not found:
            raise InputError(f"{path} has no records, so nothing can be proposed from it.")
        records, cells = sum(found["records"]["count"].to_pylist()), found["rows"].drop("hash")
        texts = (column.combine_chunks() for column in cells.columns)
        columns = {n: without(t, pc.equal(t, "")) for n, t in zip(names, texts, strict=True)}
        _check_header(columns, path)
        for name in id_candidates(columns)[:MOST_ID_CANDIDATES]:
            if records <= ROWS or _is_key(frame, name, records):
                return Glimpse(name, columns)
    raise InputError(
        f"{path} has no column that could be the id: a code that is filled in every record and "
        f"never repeated. {_flaw_of_id(columns)}Add one, such as the row number."
    )


def _flaw_of_id(columns: dict[str, pa.Array]) -> str:
    for name, values in columns.items():
        if re.search(RECORD_NUMBER, name_words(name)):
            flaw = "is empty in some rows" if values.null_count else "is not such a code"
            repeats = pc.count_distinct(values).as_py() < len(values) - values.null_count
            return f'"{name}" {"repeats" if repeats else flaw}. '
    return ""


def id_candidates(columns: dict[str, pa.Array]) -> list[str]:
    """The likeliest first. A number such as an SSN comes last, being more use as a field."""
    ranks = {}
    for name, values in columns.items():
        named = bool(re.search(RECORD_NUMBER, name_words(name)))
        if pc.count_distinct(values).as_py() == len(values) and (
            named or share(values, r"^\S*[\d@]\S*$") > 0.9
        ):
            ranks[name] = bool(re.search(PERSONAL_NUMBER, name_words(name))), not named
    return sorted(ranks, key=lambda name: ranks[name])


def _post(frame: DataFrame, names: list[str], task: Opener) -> Post:
    text = frame.select([as_text(frame, name).alias(f"_{n}") for n, name in enumerate(names)])
    return post_of(of_columns(text, frame, names), task)


def _is_key(frame: DataFrame, name: str, records: int) -> bool:
    buckets = buckets_for(records, IDS_A_TASK, slots(frame.sparkSession))
    values = _post(frame, [name], partial(by_value, buckets)).deliver(buckets)
    return sum(values.map(count_distinct).collect()["distinct"]["count"].to_pylist()) == records


def _check_header(columns: dict[str, pa.Array], path: str) -> None:
    """Without a header, the first record would be copied into the job file as column names."""
    if next(iter(columns)).startswith(BOM_UTF8.decode(LATIN_1)):
        raise InputError(f"{path} is marked as UTF-8, which is not the encoding given. {ADVICE}")
    repeated = sum(name in values.to_pylist() for name, values in columns.items())
    coded = sum(bool(re.fullmatch(r"[-+\d/. ()]{6,}|\S+@\S+\.\w+", name)) for name in columns)
    if repeated + coded >= max(2, len(columns) / 4):
        raise InputError(f"{path}: the first row looks like a record. Add a row of column names.")
