"""A bounded look at a source: some of its rows, and the column that can serve as its id."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.prepare.guess import PERSONAL_NUMBER, RECORD_NUMBER, name_words, share
from linkage.read import as_text, read_errors

ROWS = 10_000
MOST_COLUMNS = 500
LONGEST_VALUE = 200  # characters; the rest says nothing more of a column's type
MOST_ID_CANDIDATES = 4


@dataclass(frozen=True)
class Glimpse:
    id: str
    columns: dict[str, pa.Array]  # as text, and null where blank


def glimpse(frame: DataFrame, path: str) -> Glimpse:
    names = frame.columns
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{path} has {len(names):,} columns, and the limit is {MOST_COLUMNS}.")
    text = frame.select(
        [
            F.nullif(F.trim(as_text(frame, name)), F.lit("")).alias(f"_{number}")
            for number, name in enumerate(names)
        ]
    )
    cut = text.select([F.substring(name, 1, LONGEST_VALUE).alias(name) for name in text.columns])
    with read_errors():
        rows = cut.orderBy(F.xxhash64(*cut.columns)).limit(ROWS).collect()
        if not rows:
            raise InputError(f"{path} has no records, so nothing can be proposed from it.")
        cells = zip(*rows, strict=True)
        columns = {name: pa.array(c, pa.string()) for name, c in zip(names, cells, strict=True)}
        _check_header(columns, path)
        for name in id_candidates(columns)[:MOST_ID_CANDIDATES]:
            if len(rows) < ROWS or _is_key(text, f"_{names.index(name)}"):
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


def _is_key(text: DataFrame, column: str) -> bool:
    records, distinct = text.agg(F.count("*"), F.count_distinct(column)).collect()[0]
    return records == distinct


def _check_header(columns: dict[str, pa.Array], path: str) -> None:
    """Without a header, the first record would be copied into the job file as column names."""
    repeated = sum(name in values.to_pylist() for name, values in columns.items())
    coded = sum(bool(re.fullmatch(r"[-+\d/. ()]{6,}|\S+@\S+\.\w+", name)) for name in columns)
    if repeated + coded >= max(2, len(columns) / 4):
        raise InputError(f"{path}: the first row looks like a record. Add a row of column names.")
