"""`linkage init`: data files in, a proposed job file out."""

import os
import re
from argparse import ArgumentParser, Namespace
from typing import Any

from linkage.errors import InputError
from linkage.job.schema import Source
from linkage.prepare.glimpse import Glimpse, glimpse
from linkage.prepare.job_text import job_text
from linkage.prepare.propose import propose_fields
from linkage.read import read_table
from linkage.read.encoding import ADVICE
from linkage.spark.session import start_session
from linkage.storage import is_uri
from udfs.block.scopes import MAX_SOURCES

READING = {
    "format": "such as csv, parquet or table (default: from the file)",
    "encoding": "of CSV files (default UTF-8)",
    "separator": "of CSV files (default: whichever fits)",
}
ENCODING_ADVICE = (
    "State the encoding of each file in turn, such as --encoding windows-1252 --encoding utf-8."
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="FILE", nargs="+", help="one to de-duplicate, or several to link")
    for setting, meaning in READING.items():
        add(
            f"--{setting}", action="append", help=f"{meaning}; once for all files, or once for each"
        )


def run(arguments: Namespace) -> None:
    if len(arguments.paths) > MAX_SOURCES:
        raise InputError(f"{len(arguments.paths)} files are given, and the limit is {MAX_SOURCES}.")
    glimpses: dict[str, Glimpse] = {}
    readings, spark, sources = _readings(arguments), start_session(), []
    for path, reading in zip(arguments.paths, readings, strict=True):
        name = _source_name(path, list(glimpses))
        try:
            glimpses[name] = glimpse(read_table(spark, path, **reading), path)
        except InputError as error:  # there is no job file yet in which to state it
            raise InputError(str(error).replace(ADVICE, ENCODING_ADVICE)) from None
        # Where the job file will be saved is not known, so a relative path might not hold.
        as_given = reading["format"] == "table" or is_uri(path)
        found = path if as_given else os.path.abspath(path)
        sources.append(Source(name=name, path=found, id=glimpses[name].id, **reading))
    proposals = propose_fields(glimpses)
    if all(proposal.doubt for proposal in proposals):
        raise InputError(
            f"No column of {' and '.join(arguments.paths)} was found to compare. "
            "Give corresponding columns the same name, or write the job file by hand."
        )
    print(job_text(sources, proposals), end="")


def _readings(arguments: Namespace) -> list[dict[str, Any]]:
    """Each file's settings."""
    files = len(arguments.paths)
    given = {setting: getattr(arguments, setting) or [None] for setting in READING}
    for setting, values in given.items():
        if len(values) not in (1, files):
            raise InputError(f"Give --{setting} once for all the files, or once for each.")
    return [{key: own[n % len(own)] or None for key, own in given.items()} for n in range(files)]


def _source_name(path: str, taken: list[str]) -> str:
    stem = os.path.basename(path.rstrip("/")).partition(".")[0]
    name = re.sub(r"\W+", "_", stem).strip("_") or "source"
    while name in taken:
        name += f"_{len(taken) + 1}"
    return name
