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
from linkage.spark.session import start_session
from linkage.storage import is_uri
from udfs.block.scopes import MAX_SOURCES


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="FILE", nargs="+", help="one to de-duplicate, or several to link")
    add("--format", help="such as csv, parquet or table (default: from the file)")
    add("--encoding", help="of CSV files (default UTF-8)")
    add("--separator", help="of CSV files (default: whichever fits)")


def run(arguments: Namespace) -> None:
    if len(arguments.paths) > MAX_SOURCES:
        raise InputError(f"{len(arguments.paths)} files are given, and the limit is {MAX_SOURCES}.")
    settings = ("format", "encoding", "separator")
    reading: dict[str, Any] = {key: getattr(arguments, key) or None for key in settings}
    glimpses: dict[str, Glimpse] = {}
    spark, sources = start_session(), []
    for path in arguments.paths:
        name = _source_name(path, list(glimpses))
        glimpses[name] = glimpse(read_table(spark, path, **reading), path)
        # Where the job file will be saved is not known, so a relative path might not hold.
        as_given = arguments.format == "table" or is_uri(path)
        found = path if as_given else os.path.abspath(path)
        sources.append(Source(name=name, path=found, id=glimpses[name].id, **reading))
    proposals = propose_fields(glimpses)
    if all(proposal.doubt for proposal in proposals):
        raise InputError(
            f"No column of {' and '.join(arguments.paths)} was found to compare. "
            "Give corresponding columns the same name, or write the job file by hand."
        )
    print(job_text(sources, proposals), end="")


def _source_name(path: str, taken: list[str]) -> str:
    stem = os.path.basename(path.rstrip("/")).partition(".")[0]
    name = re.sub(r"\W+", "_", stem).strip("_") or "source"
    while name in taken:
        name += f"_{len(taken) + 1}"
    return name
