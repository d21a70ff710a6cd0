"""Where a job file's labels are kept."""

import os
import posixpath

from pyspark.sql import SparkSession

from linkage.job.schema import Job
from linkage.storage import is_uri, storage_for


def usual_path(job_path: str) -> str:
    """Where a job file's labels are kept unless it says otherwise.

    >>> usual_path("census/job.toml")
    'census/job.labels.jsonl'
    """
    return f"{posixpath.splitext(job_path)[0]}.labels.jsonl"


def with_labels_path(spark: SparkSession | None, job: Job, path: str, folder: str) -> Job:
    """The job read from `path`, in `folder`, with its labels' path in full if it has labels."""
    given = job.review.labels
    found = os.path.expanduser(given or posixpath.basename(usual_path(path)))
    found = found if is_uri(found) else posixpath.join(folder, found)
    if given is None and not storage_for(spark, found).exists(found):
        return job
    return job.model_copy(update={"review": job.review.model_copy(update={"labels": found})})
