"""Opening a job file, and the sources that it names."""

import os
import posixpath

from pyspark.sql import DataFrame, SparkSession

from linkage.errors import InputError
from linkage.job.labels import with_labels_path
from linkage.job.layout import Layout
from linkage.job.report import checked_columns
from linkage.job.schema import Job, Source
from linkage.publish import read_text
from linkage.read import read_table
from linkage.storage import is_uri


def load_job(spark: SparkSession | None, path: str) -> Job:
    """A job whose paths no longer depend on where the job file is."""
    job = Job.parse(read_text(spark, path), path)
    folder = posixpath.dirname(path) if is_uri(path) else os.path.dirname(os.path.abspath(path))

    def in_full(given: str) -> str:
        return given if is_uri(given) else posixpath.join(folder, os.path.expanduser(given))

    sources = []
    for source in job.sources:
        if source.path is None:
            raise InputError(f'{path}: source "{source.name}" has no path.')
        found = source.path if source.format == "table" else in_full(source.path)
        sources.append(source.model_copy(update={"path": found}))
    job = job.model_copy(update={"sources": tuple(sources)})
    if job.report.truth:
        report = job.report.model_copy(update={"truth": in_full(job.report.truth)})
        job = job.model_copy(update={"report": report})
    return with_labels_path(spark, job, path, folder)


def open_sources(spark: SparkSession, job: Job) -> dict[str, DataFrame]:
    return {source.name: open_source(spark, job, source) for source in job.sources}


def open_source(spark: SparkSession, job: Job, source: Source) -> DataFrame:
    if source.path is None:
        raise InputError(f'Source "{source.name}" has no path.')
    fields = (f.columns.get(source.name, name) for name, f in Layout.of(job).columns.items())
    return read_table(
        spark,
        source.path,
        format=source.format,
        encoding=source.encoding,
        separator=source.separator,
        columns=list(dict.fromkeys([source.id, *fields, *checked_columns(job, source.name)])),
    )
