"""The files that term search reads and writes."""

from collections.abc import Sequence

from pyspark.sql import DataFrame, Row, SparkSession

from linkage.errors import InputError
from linkage.progress import Progress
from linkage.publish import publish, read_text
from linkage.read import as_text, find_column, read_errors, read_table
from linkage.terms.search import count_mentions, find_mentions, learn_variants
from linkage.terms.tuning import Labelled
from udfs.terms.dictionary import Dictionary
from udfs.terms.rule import DEFAULT_RULE, Rule

MOST_TERMS = 500_000
MOST_ORDINARY = 5_000_000
MOST_LABELLED = 200_000

_LABELS = {"1": True, "true": True, "0": False, "false": False}


def read_dictionary(
    spark: SparkSession,
    path: str,
    language: str,
    ordinary: str | None = None,
    column: str | None = None,
) -> Dictionary:
    """Terms and ordinary words, each from a `.txt` file of one a line, or from a table."""
    terms = _read_list(spark, path, column, MOST_TERMS)
    words = _read_list(spark, ordinary, None, MOST_ORDINARY) if ordinary else None
    try:
        return Dictionary.of(terms, language, words)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def read_variants(spark: SparkSession, path: str) -> DataFrame:
    """A table of `variant` and `word`, such as an earlier search wrote."""
    return _text_columns(read_table(spark, path), ["variant", "word"], path, "the variants")


def read_labelled(
    spark: SparkSession, path: str, language: str, columns: Sequence[str]
) -> Labelled:
    """Labelled pairs from the three `columns` that hold the term, the word and the label."""
    table = _text_columns(read_table(spark, path, columns=columns), columns, path, "the pairs")
    rows = _collect(table, MOST_LABELLED, path)
    for at, name in enumerate(columns):
        if not all(row[at] for row in rows):
            raise InputError(f'{path}: column "{name}" has empty values.')
    if any(label.lower() not in _LABELS for _, _, label in rows):
        raise InputError(f'{path}: column "{columns[2]}" must hold only 1, 0, true or false.')
    return Labelled.of(((term, word, _LABELS[tag.lower()]) for term, word, tag in rows), language)


def write_search(
    notes: DataFrame,
    dictionary: Dictionary,
    output: str,
    *,
    rule: Rule = DEFAULT_RULE,
    variants: DataFrame | None = None,
    distance: int | None = None,
    progress: Progress | None = None,
) -> DataFrame:
    """Write `variants`, `mentions` and `counts` to a folder, and return the counts.

    Without `variants`, they are learnt from the notes. The rule has then judged every word, so the
    distance defaults to 0. With them, it defaults to 1, to catch the slips that are new.
    """
    spark, progress = notes.sparkSession, progress or Progress()
    if distance is None:
        distance = 0 if variants is None else 1
    with publish(spark, output, ["variants", "mentions", "counts"]) as folder, read_errors():
        with progress.stage("variants"):
            if variants is None:
                variants = learn_variants(notes, dictionary, rule)
            ordered = variants.repartition(1).sortWithinPartitions("word", "variant")
            variants = _stored(ordered, f"{folder}/variants")
        with progress.stage("mentions"):
            mentions = find_mentions(notes, dictionary, variants, distance)
            mentions = _stored(mentions, f"{folder}/mentions")
        with progress.stage("counts"):
            count_mentions(mentions).write.parquet(f"{folder}/counts")
    return read_table(spark, f"{output}/counts", format="parquet")


def _stored(table: DataFrame, path: str) -> DataFrame:
    table.write.parquet(path)
    return read_table(table.sparkSession, path, format="parquet")


def _read_list(spark: SparkSession, path: str, column: str | None, most: int) -> list[str]:
    if path.lower().endswith(".txt"):
        lines = read_text(spark, path).splitlines()
        _check_size(len(lines), most, path)
        return lines
    table = read_table(spark, path, columns=[column] if column else [])
    table = _text_columns(table, [column or table.columns[0]], path, "the terms")
    return [value or "" for (value,) in _collect(table, most, path)]


def _text_columns(table: DataFrame, names: Sequence[str], path: str, role: str) -> DataFrame:
    columns = (as_text(table, find_column(table, name, role, path)) for name in names)
    return table.select(*columns).toDF(*names)


def _collect(table: DataFrame, most: int, path: str) -> list[Row]:
    with read_errors():
        rows = table.limit(most + 1).collect()
    _check_size(len(rows), most, path)
    return rows


def _check_size(rows: int, most: int, path: str) -> None:
    if rows > most:
        raise InputError(f"{path} has more than the limit of {most:,} rows.")
