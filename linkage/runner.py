"""Running a job, or its first stages, into an output folder."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from linkage.errors import GateError, InputError
from linkage.estimate.reuse import adopt
from linkage.estimate.stored import Trained
from linkage.increment.previous import STATE, Previous, write_state
from linkage.increment.sequel import Sequel
from linkage.job import Job
from linkage.job.files import open_sources
from linkage.job.layout import Layout
from linkage.pipeline import STAGES, Run, check_sources
from linkage.progress import Progress
from linkage.publish import Output, StrPath, claim, write_text
from linkage.read import read_table
from linkage.report.page import render
from linkage.report.requested import Requested, on_request
from linkage.review.labelled import answers_for
from linkage.review.labels import Label
from linkage.stages import ALL_STAGES
from linkage.stages.checkpoints import FOLDER, SORTING, Checkpoints
from linkage.stages.fingerprints import fingerprint, linking_settings, marks_of, settings, version
from linkage.stages.gate import complaint
from linkage.storage.shelf import SparkShelf, shelf_for

ENTRIES = ("pairs", "clusters", "model.json", "summary.json", "report.html")
OCCASIONAL = ("cluster_changes", "failed_checks", STATE)
NOT_FOR_READING = ("model", "decision", "output", "review", "checks", "gate")


def run_job(
    spark: SparkSession,
    job: Job,
    output: StrPath,
    *,
    sources: Mapping[str, DataFrame] | None = None,
    stage: str = "report",
    model: Trained | None = None,
    labels: Iterable[Label] | None = None,
    previous: StrPath | None = None,
    incremental: bool = False,
    retrain: bool = False,
    keep_checkpoints: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any] | None:
    """What `linkage run` does. Returns the summary, unless it stops before the last stage.

    `sources` stand in for the job's paths. Raises InputError, or GateError.
    """
    if stage not in ALL_STAGES:
        raise InputError(f'There is no stage "{stage}". The stages are {", ".join(ALL_STAGES)}.')
    if retrain and (model or not incremental):
        raise InputError("Retraining is for an incremental run that is given no model.")
    progress, read_as = progress or Progress(), adopt(model, job).job if model else job
    with progress.stage("open"):
        frames = open_sources(spark, read_as) if sources is None else sources
        check_sources(job, frames)
        answers, layout = answers_for(spark, job, labels), Layout.of(read_as)
        marks = [marks_of(layout, s, frames[s.name], sources is None) for s in job.sources]
        if sources is None and (incremental or stage != "report"):
            # A file that arrived after Spark listed them would be marked, but never read.
            frames = open_sources(spark, read_as)
    saved = model and [model.digest(), model.day_first, linking_settings(read_as)]
    inputs: list[Any] = [version(), marks, saved, incremental, retrain]
    whole = fingerprint(inputs, settings(job), answers.digest)

    written = {"cluster_changes": previous or incremental, "failed_checks": job.checks}
    entries = [*ENTRIES, *(name for name in OCCASIONAL if written.get(name, incremental))]
    with claim(spark, output, entries, OCCASIONAL) as claimed:
        shelf = shelf_for(spark, claimed.folder, scratch=f"{claimed.folder}/{SORTING}")
        earlier = _earlier_run(spark, claimed, previous, incremental)
        if earlier and earlier.folder == claimed.folder and earlier.is_result_of(whole):
            # So that a retry after a late failure does not replace the changes with none.
            progress.note("nothing has changed since the result in the output")
            if not keep_checkpoints:
                shelf.storage.remove(f"{claimed.folder}/{FOLDER}")
            return earlier.summary if stage == "report" else None
        if earlier and earlier.state and incremental and not (model or retrain):
            model = earlier.model if earlier.state.settings == linking_settings(job) else None

        inputs.append(earlier and earlier.manifest)
        prints = dict.fromkeys(STAGES, fingerprint(inputs, settings(job, "gate"), answers.digest))
        if not incremental:
            prints["prepare"] = fingerprint(inputs, settings(job, *NOT_FOR_READING))
        store = Checkpoints(shelf, claimed.folder, prints)
        given = (job, frames, store, progress, model, answers)
        following = earlier or incremental
        run = Sequel(*given, earlier, incremental, marks) if following else Run(*given)
        with _after_failure(store, keep_checkpoints):
            if not _reach(run, stage, store):
                return None
            summary = _write(run, shelf, claimed.staging)
        claimed.commit(run=whole)
        if keep_checkpoints:
            store.tidy()
        else:
            store.discard()
    return summary


@contextmanager
def _after_failure(store: Checkpoints, keep_checkpoints: bool) -> Iterator[None]:
    try:
        yield
    except GateError:
        raise  # its report is among the checkpoints
    except BaseException as error:
        with suppress(OSError):
            if isinstance(error, InputError) and not keep_checkpoints:
                store.discard()
            else:
                store.tidy()  # gives a full disk back what the failed stage took
        raise


def _earlier_run(
    spark: SparkSession, claimed: Output, previous: StrPath | None, incremental: bool
) -> Previous | None:
    """An output that has lasting ids is always followed, or a forgotten option would lose them."""
    path = claimed.folder if previous is None else os.fspath(previous)
    shelf = shelf_for(spark, path)
    found = Previous.find(shelf, path)
    if found is None and shelf.storage.absolute(path) != claimed.folder:
        raise InputError(f"{path} does not hold the whole result of a run to follow.")
    if found is None or not (previous or incremental or found.has_lasting_ids):
        return None
    found.check_ids()
    return found


def _reach(run: Run, stage: str, store: Checkpoints) -> bool:
    """Run up to a stage, and say whether the results are to be published."""
    checkpoint = run.stage(stage if stage in STAGES else STAGES[-1])
    if stage == "train":
        write_text(run.spark, f"{store.folder}/model.json", checkpoint.notes["model"])
    if stage in STAGES:
        return False
    if failure := complaint(run.summary().get("gate", [])):
        _write_summary(run, store.folder, Requested({}, None, []))
        raise GateError(f"{failure} Nothing was published. See {store.folder}/report.html.")
    return stage == "report"


def _write(run: Run, shelf: SparkShelf, staging: str) -> dict[str, Any]:
    job, requested = run.job, Requested({}, None, [])
    with run.progress.stage("write"):
        shelf.write_tables(run.tables(), staging)
        write_text(run.spark, f"{staging}/model.json", run.stage("train").notes["model"])
        if isinstance(run, Sequel) and run.incremental:
            write_state(shelf, staging, *run.state())
    if job.checks or job.report.truth or job.report.examples:
        with run.progress.stage("report"):
            written = (read_table(run.spark, f"{staging}/{n}") for n in ("pairs", "clusters"))
            requested = on_request(run.trained, run.sources, *written)
            if requested.failed_checks is not None:
                requested.failed_checks.write.parquet(f"{staging}/failed_checks")
    if sorted_bytes := sum(shelf.sorted_bytes):
        run.stage("cluster").notes["summary"]["kernel"]["bytes_sorted_in_files"] = sorted_bytes
    return _write_summary(run, staging, requested)


def _write_summary(run: Run, folder: str, requested: Requested) -> dict[str, Any]:
    summary = run.summary() | requested.summary
    summary["seconds"] = {stage: round(taken, 2) for stage, taken in summary["seconds"].items()}
    text = json.dumps(summary, indent=2, allow_nan=False)
    write_text(run.spark, f"{folder}/summary.json", text + "\n")
    write_text(run.spark, f"{folder}/report.html", render(summary, requested.examples))
    return summary
