"""The parts of a report that cost Spark jobs of their own, and so are made only on request."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from pyspark.sql import DataFrame

from linkage.estimate.stored import Trained
from linkage.evaluate.pairs import evaluate, labelled_records
from linkage.job import Job
from linkage.read import read_errors, read_table
from linkage.report.checks import run_checks, verify_columns
from linkage.report.curves import against_truth
from linkage.report.examples import Example, choose_examples


class Requested(NamedTuple):
    summary: dict[str, Any]
    failed_checks: DataFrame | None
    examples: list[Example]  # personal values: for the page, never for the summary


def verify_inputs(job: Job, sources: Mapping[str, DataFrame]) -> None:
    """Refuse now, and not after the linking, a request whose file or column is not there."""
    verify_columns(job, sources)
    if path := job.report.truth:
        truth = read_table(sources[job.sources[0].name].sparkSession, path)
        labelled_records(truth, "entity_id", path)


def on_request(
    trained: Trained, sources: Mapping[str, DataFrame], pairs: DataFrame, clusters: DataFrame
) -> Requested:
    job = trained.job
    # Each part spends most of its time waiting on small Spark jobs, so they run side by side.
    with read_errors(), ThreadPoolExecutor() as threads:
        checks = threads.submit(run_checks, job, sources, clusters) if job.checks else None
        truth = threads.submit(_truth, trained, pairs, clusters) if job.report.truth else None
        count = job.report.examples
        examples = choose_examples(trained, sources, pairs, count) if count else []
        counts, failures = checks.result() if checks else (None, None)
        found = {"checks": counts, "truth": truth.result() if truth else None}
    return Requested({key: part for key, part in found.items() if part}, failures, examples)


def _truth(trained: Trained, pairs: DataFrame, clusters: DataFrame) -> dict[str, Any]:
    path = str(trained.job.report.truth)
    truth = read_table(pairs.sparkSession, path)
    return against_truth(trained, pairs, truth, evaluate(clusters, truth, names=("the run", path)))
