"""CSV files through Spark's reader, with the checks that it lacks.

Spark pads short rows, cuts long ones and replaces bad bytes without a word. Small local input is
checked whole beforehand, which names the line. The rest is guarded within the pass that reads it.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from linkage.errors import InputError
from linkage.read.annotations import NUMBER, TOTAL
from linkage.read.columns import loose
from linkage.read.encoding import ADVICE, LATIN_1, Encoding
from linkage.read.failures import fail_row
from linkage.read.files import Files, head, open_local
from linkage.read.layout import CsvLayout, check_rows, find_layout
from linkage.read.scans import of_lines
from linkage.read.tidy import tidy_pieces
from linkage.spark.setting import setting

CHECKED_BYTES = 1 << 26  # the driver checks this much in a few seconds
UNPARSED = "unparsed"


def read_csv(
    spark: SparkSession,
    files: Files,
    encoding: Encoding,
    separator: str | None,
    expected: Sequence[str],
) -> DataFrame:
    layouts = {}
    for name in files.names if files.local else files.names[:1]:
        text = encoding.decode_head(head(spark, files, name), name)
        if layout := find_layout(text, separator, expected):
            layouts[name] = layout
            if layout.units:
                raise InputError(
                    f"{name}: the row under the header holds units, not a record. Remove it."
                )
    if not layouts:
        return empty_frame(spark, files.path, expected)
    layout = _common_layout(layouts)
    pieces = cache(lambda: tidy_pieces(layouts, encoding) if files.local else None)
    checked = _small_contents(layouts) if files.local else None
    if checked and pieces() is None:  # finding the pieces is the quicker check, but names no line
        for name, content in checked.items():
            _check(name, content, layouts[name], encoding)

    cells = [F.col(f"c{index}") for index in range(layout.width)]
    faults = {
        f"a row does not have the header's {layout.width} values. Correct or remove it; a value "
        "that holds the separator needs double quotes around it.": F.col(UNPARSED).isNotNull(),
        "a row holds totals, not a record. Remove it.": _is_totals(cells, layout),
        **({} if checked else _signs_of_damage(cells, layout, encoding)),
    }
    # The first condition names every cell, so Spark cannot prune columns and miss a ragged row.
    keep = F.when(_is_not_a_record(cells, list(layouts.values())), False)
    for cause, fault in faults.items():
        keep = keep.when(fault, fail_row(cause))

    def records() -> DataFrame:
        rows = _load(spark, files, layout, encoding)
        return rows.where(keep.otherwise(True)).drop(UNPARSED).toDF(*layout.names)

    if encoding.is_standard or encoding.beyond_ascii or spark.version.startswith("3."):
        return of_lines(records(), pieces)
    # Spark consults the setting whenever it plans the read. The checkpoint plans it now, for good.
    with setting(spark, "spark.sql.legacy.javaCharsets", "true"):
        return records().localCheckpoint(eager=False)


def empty_frame(spark: SparkSession, path: str, columns: Sequence[str]) -> DataFrame:
    if not columns:
        raise InputError(f"{path} is empty: it has no header.")
    names = dict.fromkeys(columns)
    return spark.range(0).select(*(F.lit(None).cast("string").alias(name) for name in names))


def _common_layout(layouts: dict[str, CsvLayout]) -> CsvLayout:
    (first, layout), *others = layouts.items()
    form = (layout.separator, layout.newline, [*map(loose, layout.names)])
    for name, other in others:
        if (other.separator, other.newline, [*map(loose, other.names)]) != form:
            raise InputError(
                f"{name} has another header, separator or line ending than {first}. "
                "The files of one source need the same columns in the same order."
            )
    return layout


def _small_contents(names: Iterable[str]) -> dict[str, bytes] | None:
    """The files unpacked, unless that is more than the driver should check."""
    contents, allowance = {}, CHECKED_BYTES
    for name in names:
        with open_local(name) as stream:
            contents[name] = stream.read(allowance + 1)
        if (allowance := allowance - len(contents[name])) < 0:
            return None
    return contents


def _check(name: str, content: bytes, layout: CsvLayout, encoding: Encoding) -> None:
    try:
        text = content.decode(encoding.python).removeprefix("\ufeff")
    except UnicodeError as error:
        raise encoding.refusal(name, error) from None
    check_rows((line + layout.newline for line in text.split(layout.newline)), layout, name)


def _load(spark: SparkSession, files: Files, layout: CsvLayout, encoding: Encoding) -> DataFrame:
    if encoding.is_standard:
        return _parse(spark, files, layout, encoding.java)
    if characters := encoding.beyond_ascii:
        separator = layout.separator.encode(encoding.python, "replace").decode(LATIN_1)
        rows = _parse(spark, files, replace(layout, separator=separator), LATIN_1)
        return rows.select([_translated(name, characters).alias(name) for name in rows.columns])
    return _parse(spark, files, layout, encoding.java)


def _translated(name: str, characters: str) -> Column:
    """A cell that was read as Latin-1, which keeps every byte, in its own characters."""
    cell, read_as = F.col(name), bytes(range(128, 256)).decode(LATIN_1)
    is_ascii = F.octet_length(cell) == F.length(cell)
    return F.when(is_ascii, cell).otherwise(F.translate(cell, read_as, characters))


def _parse(spark: SparkSession, files: Files, layout: CsvLayout, charset: str) -> DataFrame:
    names = [*(f"c{index}" for index in range(layout.width)), UNPARSED]
    return spark.read.option("recursiveFileLookup", True).csv(
        files.pattern,
        schema=StructType([StructField(name, StringType()) for name in names]),
        sep=layout.separator,
        encoding=charset,
        escape='"',
        multiLine=True,
        lineSep=layout.newline,
        ignoreLeadingWhiteSpace=True,
        ignoreTrailingWhiteSpace=True,
        columnNameOfCorruptRecord=UNPARSED,
    )


def _is_not_a_record(cells: list[Column], layouts: list[CsvLayout]) -> Column:
    """Blank rows, titles and headers. Spark cannot skip lines, so they are known by their text."""
    skipped = {row[: len(cells)] for layout in layouts for row in (*layout.titles, layout.header)}
    texts = [r"\s*".join(map(re.escape, " ".join(row).split())) for row in sorted(skipped)]
    return F.concat_ws(" ", *cells).rlike(rf"(?U)\A\ufeff?\s*+(?:{'|'.join(texts)}|)\s*\z")


def _is_totals(cells: list[Column], layout: CsvLayout) -> Column:
    """The label where a code belongs, and then numbers. Spark cannot tell which row is last."""
    label = F.coalesce(*cells)
    numbers = F.concat_ws("\n", *cells).rlike(rf"(?i)\A[^\n]*(?:\n{NUMBER.pattern})*\z")
    misplaced = label == F.coalesce(*(cells[place] for place in layout.coded), F.lit(""))
    return label.rlike(rf"(?i)\A{TOTAL.pattern}\z") & misplaced & numbers


def _signs_of_damage(
    cells: list[Column], layout: CsvLayout, encoding: Encoding
) -> dict[str, Column]:
    """Each cause, and how it shows in a row that Spark has parsed."""
    names = [name.lower() for name in layout.names]
    another_header = F.lower(cells[0]).isin(names) & F.lower(cells[-1]).isin(names)
    # A quote left open in the last column swallows the following rows, and no row looks short.
    separator = re.escape(layout.separator)
    row = rf"\n(?:[^\n{separator}]*{separator}){{{layout.width - 1}}}[^\n]*"
    swallowed = cells[-1].contains("\n") & cells[-1].rlike(rf"{row}(?:\n\z|{row})")
    return {
        f"some bytes are not valid {encoding.stated}, or an earlier conversion left U+FFFD "
        f"in their place. {ADVICE}": F.concat_ws("", *cells).contains("\ufffd"),
        "a quoted value is not closed.": swallowed,
        "its header differs from that of the source's first file.": another_header,
    }
