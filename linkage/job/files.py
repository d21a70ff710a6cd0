"""Opening a job file, and the sources that it names."""

import os
import posixpath
import re

from pyspark.sql import DataFrame, SparkSession

from linkage.errors import InputError
from linkage.job.layout import Layout
from linkage.job.schema import Job
from linkage.publish import read_text
from linkage.read import read_table


def load_job(spark: SparkSession | None, path: str) -> Job:
    """A job whose sources' paths no longer depend on where the job file is."""
    job = Job.parse(read_text(spark, path), path)
    folder = posixpath.dirname(path) if is_uri(path) else os.path.dirname(os.path.abspath(path))
    sources = []
    for source in job.sources:
        if source.path is None:
            raise InputError(f'{path}: source "{source.name}" has no path.')
        as_given = source.format == "table" or is_uri(source.path)
        found = source.path if as_given else posixpath.join(folder, os.path.expanduser(source.path))
        sources.append(source.model_copy(update={"path": found}))
    return job.model_copy(update={"sources": tuple(sources)})


def open_sources(spark: SparkSession, job: Job) -> dict[str, DataFrame]:
    columns = Layout.of(job).columns
    return {
        source.name: read_table(
            spark,
            str(source.path),
            format=source.format,
            encoding=source.encoding,
            separator=source.separator,
            columns=list(
                dict.fromkeys(
                    [source.id, *(f.columns.get(source.name, n) for n, f in columns.items())]
                )
            ),
        )
        for source in job.sources
    }


def is_uri(path: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]+:/", path) is not None
