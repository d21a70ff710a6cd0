"""Finding a column by the name that a user gave, and taking it as text."""

import re
import unicodedata

from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as F

from linkage.errors import InputError, did_you_mean

LARGEST_WHOLE = 1e18  # fits a 64-bit integer


def loose(name: str) -> str:
    """What is left of a name when the ways of writing it are ignored.

    >>> loose(" First Name") == loose("first_name") == loose("first.name")
    True
    """
    return re.sub(r"[\s._\-\u200b\ufeff]", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(frame: DataFrame, name: str, where: str, source: str = "The input") -> str:
    """The frame's own name for a column. `where` is the setting that asks for it."""
    columns = frame.columns
    found = [column for column in columns if column == name] or [
        column for column in columns if loose(column) == loose(name)
    ]
    if not found:
        # The columns are not listed: in a file with no header they are somebody's record.
        advice = did_you_mean(name, columns) or did_you_mean(name.upper(), columns)
        raise InputError(f'{source} has no column "{name}" ({where}).{advice}')
    if len(found) > 1:
        listed = " and ".join(f'"{column}"' for column in found)
        raise InputError(
            f'{source} has several columns that "{name}" could mean ({where}): {listed}. '
            "Give the exact name, or rename one."
        )
    return found[0]


def quoted(name: str) -> Column:
    """A column whose name Spark takes literally, dots and backticks included."""
    return F.col("`" + name.replace("`", "``") + "`")


def as_text(frame: DataFrame, column: str) -> Column:
    """A column of any type as the text that a person would have typed."""
    if sum(other.lower() == column.lower() for other in frame.columns) > 1:
        raise InputError(f'Several columns are called "{column}", ignoring case. Rename one.')
    return _text(quoted(column), frame.schema[column].dataType)


def _text(value: Column, kind: types.DataType) -> Column:
    if isinstance(kind, types.TimestampType | types.TimestampNTZType):
        return value.cast("date").cast("string")
    if isinstance(kind, types.FloatType | types.DoubleType):
        return F.when(~F.isnan(value), _number_text(value))
    if isinstance(kind, types.DecimalType) and kind.scale > 0:
        return F.regexp_replace(value.cast("string"), r"\.0+$", "")
    if isinstance(kind, types.ArrayType):
        return F.array_join(F.transform(value, lambda item: _text(item, kind.elementType)), " ")
    return value.cast("string")


def _number_text(value: Column) -> Column:
    whole = (F.abs(value) < LARGEST_WHOLE) & (value == F.rint(value))
    return F.when(whole, value.cast("long").cast("string")).otherwise(value.cast("string"))
