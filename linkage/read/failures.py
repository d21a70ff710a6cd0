"""Turning a failed read into one message that quotes no record."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import Column
from pyspark.sql import functions as F

from linkage.errors import InputError

OPENING, MIDDLE, CLOSING = "<unreadable>", "<because>", "</unreadable>"

# What Spark says of a file, and what to tell the user.
KNOWN_CAUSES = {
    "not a Parquet file|CANNOT_READ_FILE_FOOTER|Could not read footer": (
        "it is not a Parquet file, or is cut short."
    ),
    "PARQUET_COLUMN_DATA_TYPE_MISMATCH|Parquet column cannot be converted": (
        "a column has another type than in the source's other files."
    ),
    "FileNotFoundException|FILE_NOT_EXIST": (
        "it cannot be opened, or was removed or replaced during the run."
    ),
    "MALFORMED_RECORD_IN_PARSING|Malformed records are detected": "a record is malformed.",
    "TextParsingException": "a row cannot be parsed. Look for a quote that is not closed.",
    "EOFException|ZipException|ParquetDecodingException|ChecksumException|PageHeader": (
        "it is damaged or cut short."
    ),
}
FILE_IN_MESSAGE = re.compile(r"(?:reading|footer for|in) file:? (\w+:/\S+?)\.?(?:\s|$)")


def fail_row(cause: str) -> Column:
    """A condition that stops the pass, with a message that `read_errors` recognises."""
    message = F.concat(F.lit(OPENING), F.input_file_name(), F.lit(MIDDLE + cause + CLOSING))
    return F.raise_error(message).cast("boolean")


@contextmanager
def read_errors() -> Iterator[None]:
    """Wrap the action that first reads a source. Failures that are not the input's pass through."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        if message := _explain(str(error)):
            raise InputError(message) from None  # Spark's own text may quote a record
        raise


def _explain(text: str) -> str | None:
    if guarded := re.search(rf"{OPENING}(\w+:/\S*?){MIDDLE}(.*?){CLOSING}", text):
        return f"{_shown(guarded[1])}: {guarded[2]}"
    if file := FILE_IN_MESSAGE.search(text):
        for symptom, cause in KNOWN_CAUSES.items():
            if re.search(symptom, text):
                return f"{_shown(file[1])}: {cause}"
    return None


def _shown(uri: str) -> str:
    return unquote(re.sub(r"^file:/+", "/", uri))
