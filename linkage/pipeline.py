"""A run, from DataFrames of records to pairs and clusters, in stages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame

from linkage.block.choose import with_passes
from linkage.block.counts import Counts, check_budget, take_census
from linkage.classify.rule import choose_rule
from linkage.cluster import resolution
from linkage.cluster.resolution import Resolution
from linkage.compare.residuals import run_residual_passes
from linkage.compare.sample import count_patterns
from linkage.compare.scores import Scores, score
from linkage.errors import InputError
from linkage.estimate.methods import estimate
from linkage.estimate.reuse import adopt
from linkage.estimate.stored import Trained
from linkage.job import Job
from linkage.job.layout import Layout
from linkage.progress import Progress
from linkage.report.examples import Example
from linkage.report.requested import on_request, verify_inputs
from linkage.report.summary import summarise_run
from linkage.report.training import describe_input, describe_training
from linkage.review.labelled import Labelled, answers_for
from linkage.review.labels import Answers, Label
from linkage.spark.post import Post, Rows, buckets_for, slots
from linkage.stages.checkpoints import Checkpoint, Store, temporary_store
from linkage.stages.gate import judge
from linkage.standardise.shards import Shards, standardise
from udfs.compare.sweep import Sweeper
from udfs.resolve.resolver import Resolver
from udfs.resolve.results import Results

STAGES = ("prepare", "train", "score", "cluster")


@dataclass(frozen=True)
class Linkage:
    """The result of a run. Its DataFrames read from the executors' disks until `release()`."""

    pairs: DataFrame
    clusters: DataFrame
    trained: Trained
    summary: dict[str, Any]
    _stored: Store = field(repr=False)
    failed_checks: DataFrame | None = None
    examples: list[Example] = field(default_factory=list, repr=False)

    def release(self) -> None:
        self._stored.discard()


def link(
    job: Job,
    sources: Mapping[str, DataFrame],
    progress: Progress | None = None,
    *,
    model: Trained | None = None,
    labels: Iterable[Label] | None = None,
) -> Linkage:
    """Link the job's sources, given as a DataFrame for each name. Bad input raises InputError.

    With a `model`, such as an earlier result's `trained`, nothing is estimated.
    """
    check_sources(job, sources)
    spark = sources[job.sources[0].name].sparkSession
    answers, stored = answers_for(spark, job, labels), temporary_store(spark)
    try:
        run = Run(job, sources, stored, progress or Progress(), model, answers)
        summary, tables = run.summary(), run.tables()
        pairs, clusters = tables["pairs"].frame(), tables["clusters"].frame()
        requested = on_request(run.trained, sources, pairs, clusters)
    except BaseException:
        stored.discard()
        raise
    summary, failed = summary | requested.summary, requested.failed_checks
    return Linkage(pairs, clusters, run.trained, summary, stored, failed, requested.examples)


def check_sources(job: Job, sources: Mapping[str, DataFrame]) -> None:
    if set(sources) != {source.name for source in job.sources}:
        raise InputError(
            f"The job's sources are {[s.name for s in job.sources]}, not {list(sources)}."
        )
    verify_inputs(job, sources)


@dataclass
class Run:
    """Each stage is a method that returns a checkpoint, and the later ones read only those."""

    job: Job
    sources: Mapping[str, DataFrame]
    store: Store
    progress: Progress
    model: Trained | None
    answers: Answers

    def __post_init__(self) -> None:
        if self.model:
            self.model = adopt(self.model, self.job)
            self.job = self.model.job
        self.spark = self.sources[self.job.sources[0].name].sparkSession
        self.slots = slots(self.spark)
        self._done: dict[str, Checkpoint] = {}

    def stage(self, name: str) -> Checkpoint:
        """A stage's checkpoint, after all those before it. The store may have them already."""
        for stage in STAGES[len(self._done) : STAGES.index(name) + 1]:
            if checkpoint := self.store.recall(stage):
                self.progress.note(f"{stage}: taken from its checkpoint")
                self.progress.seconds.update(checkpoint.notes["seconds"])
            else:
                before, checkpoint = dict(self.progress.seconds), getattr(self, stage)()
                taken = {n: s for n, s in self.progress.seconds.items() if s != before.get(n)}
                checkpoint.notes["seconds"] = taken
                checkpoint = self.store.record(stage, checkpoint)
            self._done[stage] = checkpoint
        return self._done[name]

    def prepare(self, digested: bool = False) -> Checkpoint:
        layout, day_first = Layout.of(self.job), self.model.day_first if self.model else None
        with self.progress.stage("read"):
            shards = standardise(layout, self.sources, self.store.keep, day_first, digested)
        return Checkpoint(shards.notes(), {"shards": shards.stored})

    def train(self) -> Checkpoint:
        if self.model:
            self.trained = replace(self.model, day_first=self.shards.day_first)
            return Checkpoint({"model": self.trained.to_json()}, {})
        counts, layout, shards = self.counts, self.layout, self.shards
        self.sweeper = Sweeper(counts.fields, layout.passes, layout.scopes, len(layout.columns))
        with self.progress.stage("sample"):
            evidence = count_patterns(layout, shards, counts, self.sweeper)
            self.labelled = self._find_labelled(counts.salt)
        with self.progress.stage("estimate"):
            fitted = estimate(self.job, evidence, counts.fields, self.labelled.patterns)
            chosen = choose_rule(self.job.decision, evidence, fitted)
            training = describe_training(layout, shards, counts, evidence, fitted, chosen)
        self.trained = Trained(
            layout.job, fitted.model, chosen.rule, chosen.floors, shards.day_first, training
        )
        return Checkpoint({"model": self.trained.to_json()}, {})

    def score(self) -> Checkpoint:
        counts, layout, shards, keep = self.counts, self.layout, self.shards, self.store.keep
        with self.progress.stage("score"):
            scores, rule = self.weigh(shards, counts), self.trained.rule
            counts, scores, matches = run_residual_passes(
                layout, shards, counts, scores, rule, self.weigh, keep, self.slots
            )
        notes = {
            "tasks": scores.tasks,
            "salt": counts.salt,
            "input": describe_input(layout, shards, counts),
            "residual_matches": float(matches[layout.scopes.counted].sum()),
        }
        return Checkpoint(notes, {"scores": scores.stored})

    def cluster(self) -> Checkpoint:
        with self.progress.stage("cluster"):
            scores, resolved = self.resolve(self.scores)
        notes = {"summary": self.summarise(scores, resolved), "buckets": self.buckets}
        return Checkpoint(notes, {"resolved": resolved.stored})

    def summary(self) -> dict[str, Any]:
        summary = self.stage("cluster").notes["summary"]
        verdicts = judge(self.job.gate, summary)
        return (
            summary | ({"gate": verdicts} if verdicts else {}) | {"seconds": self.progress.seconds}
        )

    def tables(self) -> dict[str, Rows]:
        resolved = self.stage("cluster").posts["resolved"]
        clusters = resolution.name_clusters(self.results, self.shards.post, resolved)
        return resolution.result_tables(
            Layout.of(self.trained.job), self.results, resolved, clusters
        )

    def weigh(self, shards: Shards, counts: Counts | None, fresh: Post | None = None) -> Scores:
        model, floors, keep = self.trained.model, self.trained.floors, self.store.keep
        layout, sweeper = self.layout, self.sweeper
        return score(
            layout, shards, counts, sweeper, model, floors, self.slots, keep=keep, fresh=fresh
        )

    def resolve(
        self, scores: Scores, earlier_edges: int = 0, remember: bool = False
    ) -> tuple[Scores, Resolution]:
        scores = self.labelled.override(scores, self.trained.model)
        kept, keep = int(scores.total("kept")) + earlier_edges, self.store.keep
        return scores, resolution.resolve(
            self.resolver, scores.stored, kept, self.slots, keep, remember
        )

    def summarise(self, scores: Scores, resolved: Resolution) -> dict[str, Any]:
        notes, records, training = (
            self.stage("score").notes,
            self.shards.records,
            self.trained.training,
        )
        if training and notes["residual_matches"]:
            found = notes["residual_matches"] * training["records"] / records.sum()
            training = training | {"unblocked": max(training["unblocked"] - float(found), 0.0)}
        summary = summarise_run(self.trained, training, records, notes["input"], scores, resolved)
        return self.labelled.noted(summary)

    @cached_property
    def shards(self) -> Shards:
        notes, posts = self.stage("prepare")
        return Shards.open(posts["shards"], notes)

    @cached_property
    def trained(self) -> Trained:
        return Trained.from_json(self.stage("train").notes["model"])

    @cached_property
    def scores(self) -> Scores:
        notes, posts = self.stage("score")
        return Scores(posts["scores"], notes["tasks"])

    @cached_property
    def layout(self) -> Layout:
        job = self.trained.job if "train" in self._done else self.job
        return with_passes(Layout.of(job), self.shards)

    @cached_property
    def counts(self) -> Counts:
        """Not in a checkpoint, so a process that starts at scoring takes the census again."""
        with self.progress.stage("block"):
            counts = take_census(self.layout, self.shards, self.slots)
            check_budget(self.layout, counts)
            records, pairs = self.shards.records.sum(), counts.pairs.sum()
            self.progress.note(f"{records:,} records, at most {pairs:,} pairs")
        return counts

    @cached_property
    def sweeper(self) -> Sweeper:
        layout = self.layout
        return Sweeper(self.trained.model.fields, layout.passes, layout.scopes, len(layout.columns))

    @cached_property
    def labelled(self) -> Labelled:
        return self._find_labelled(self.stage("score").notes["salt"])

    @property
    def resolver(self) -> Resolver:
        return resolution.make_resolver(self.trained, self.sweeper, self.results.buckets)

    @cached_property
    def results(self) -> Results:
        notes = self.stage("score").notes
        return resolution.make_results(Layout.of(self.trained.job), notes["salt"], self.buckets)

    @cached_property
    def buckets(self) -> int:
        """Of the records, by key. A checkpoint's hold, however many cores there are now."""
        if "cluster" in self._done:
            return int(self._done["cluster"].notes["buckets"])
        return buckets_for(self.shards.records.sum(), resolution.RECORDS_A_FILE, self.slots)

    def _find_labelled(self, salt: int) -> Labelled:
        return Labelled.find(self.layout, self.answers, self.shards, self.sweeper, salt)
