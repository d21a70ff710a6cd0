"""A run, from DataFrames of records to DataFrames of pairs and clusters."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame

from linkage.block.choose import with_passes
from linkage.block.counts import check_budget, take_census
from linkage.classify.rule import choose_rule
from linkage.cluster.resolution import resolve
from linkage.compare.sample import count_patterns
from linkage.compare.scores import score
from linkage.errors import InputError
from linkage.estimate.methods import estimate
from linkage.estimate.stored import Trained
from linkage.job import Job
from linkage.job.layout import Layout
from linkage.progress import Progress
from linkage.report.summary import summarise
from linkage.spark.post import Post, slots
from linkage.standardise.shards import day_orders, standardise
from udfs.compare.sweep import Sweeper


@dataclass(frozen=True)
class Linkage:
    """The result of a run. Its DataFrames read from the executors' disks until `release()`."""

    pairs: DataFrame
    clusters: DataFrame
    trained: Trained
    summary: dict[str, Any]
    _stored: ExitStack = field(repr=False)

    def release(self) -> None:
        self._stored.close()


def link(job: Job, sources: Mapping[str, DataFrame], progress: Progress | None = None) -> Linkage:
    """Link the job's sources, given as a DataFrame for each name. Bad input raises InputError."""
    progress, layout = progress or Progress(), Layout.of(job)
    if set(sources) != {source.name for source in job.sources}:
        raise InputError(
            f"The job's sources are {[s.name for s in job.sources]}, not {list(sources)}."
        )
    tasks = slots(sources[job.sources[0].name].sparkSession)
    with ExitStack() as stored:

        def keep(post: Post) -> Post:
            stored.callback((kept := post.stored()).release)
            return kept

        with progress.stage("read"):
            shards = standardise(layout, sources)
            stored.callback(shards.stored.release)
        with progress.stage("block"):
            layout = with_passes(layout, shards)
            counts = take_census(layout, shards, tasks)
            check_budget(layout, counts)
            progress.note(f"{shards.records.sum():,} records, at most {counts.pairs.sum():,} pairs")
        sweeper = Sweeper(counts.fields, layout.passes, layout.scopes, len(layout.columns))
        with progress.stage("sample"):
            evidence = count_patterns(layout, shards, counts, sweeper)
        with progress.stage("estimate"):
            fitted = estimate(job, evidence, counts.fields)
            classifier = choose_rule(job.decision, evidence, fitted)
        with progress.stage("score"):
            scores = score(layout, shards, counts, sweeper, fitted.model, classifier.floors, tasks)
            stored.callback(scores.stored.release)
        with progress.stage("cluster"):
            resolved = resolve(
                layout,
                shards,
                scores,
                sweeper,
                fitted.model,
                classifier.rule,
                counts.salt,
                tasks,
                keep,
            )
        summary = summarise(layout, shards, counts, evidence, fitted, classifier, scores, resolved)
        summary["seconds"] = progress.seconds
        trained = Trained(
            layout.job, fitted.model, classifier.rule, classifier.floors, day_orders(layout, shards)
        )
        return Linkage(resolved.pairs, resolved.clusters, trained, summary, stored.pop_all())
