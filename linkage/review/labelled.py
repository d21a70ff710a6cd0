"""Labels in a run: finding their records, teaching EM, and overriding the kept pairs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from linkage.compare.scores import Scores, edge_writer
from linkage.estimate.evidence import Patterns
from linkage.estimate.model import Model
from linkage.job import Job
from linkage.job.layout import Layout
from linkage.review.entities import Entities
from linkage.review.labels import Answers, Label, Name, read_answers
from linkage.spark.post import Post
from linkage.standardise.shards import Shards
from udfs.block.keys import pass_keys, shared_passes
from udfs.compare.edges import EdgeWriter
from udfs.compare.rules import compile_rules
from udfs.compare.states import pair_states
from udfs.compare.sweep import Sweeper
from udfs.compare.vocabulary import build_vocabulary
from udfs.records import Records, record_keys
from udfs.resolve.labelled import MATCH, NON_MATCH, pick_records, send_table, without_labelled


def answers_for(spark: SparkSession, job: Job, labels: Iterable[Label] | None) -> Answers:
    """The labels given, or else those that the job names, checked before any record is read."""
    if labels is not None:
        answers = Answers.of(labels)
    else:
        answers = read_answers(spark, job.review.labels)[1] if job.review.labels else Answers()
    if answers.given:
        Entities(job, answers)
    return answers


@dataclass(frozen=True)
class Labelled:
    """The labelled pairs of this input. Without labels, every method does nothing."""

    tally: dict[str, int]
    found: "_Found | None" = None

    @classmethod
    def find(
        cls, layout: Layout, answers: Answers, shards: Shards, sweeper: Sweeper, salt: int
    ) -> "Labelled":
        if not answers.given:
            return cls({})
        decided = sorted(pair for pair, answer in answers.given.items() if answer != "unsure")
        names = {name for pair in decided for name in pair}
        post, records, rows = _fetch(layout.job, names, shards, sweeper, salt)
        present = [pair for pair in decided if pair[0] in rows and pair[1] in rows]
        matched = np.array([answers.given[pair] == "match" for pair in present], np.bool_)
        tally = {
            "matches": int(matched.sum()),
            "non_matches": int((~matched).sum()),
            "unsure": len(answers.given) - len(decided),
            "absent": len(decided) - len(present),
            "unblocked_matches": 0,
        }
        if records is None:
            return cls(tally)
        ends = np.array([[rows[name] for name in pair] for pair in present], np.int32)
        left, right = ends.reshape(-1, 2).T
        # Two records of a unique source are never compared, and need no label to stay apart.
        sought = sweeper.scopes.between[records.sources[left], records.sources[right]] >= 0
        if not sought.any():
            return cls(tally)
        labels = np.where(matched, MATCH, NON_MATCH).astype(np.int8)[sought]
        writer, trained = edge_writer(layout, sweeper, salt), sum(1 << n for n in layout.trained)
        found = _Found(post, writer, trained, records, left[sought], right[sought], labels)
        unblocked = int(((found.passes == 0) & (labels == MATCH)).sum())
        return cls(tally | {"unblocked_matches": unblocked}, found)

    @property
    def patterns(self) -> Patterns | None:
        """For `estimate`."""
        return self.found.patterns() if self.found else None

    def override(self, scores: Scores, model: Model) -> Scores:
        """The kept pairs with every labelled pair among them, and a column "label"."""
        if not self.found:
            return scores
        edges = self.found.edges(model)
        keys = edges.select(["key_l", "key_r"])
        stored = Post.join(
            scores.stored.map(partial(without_labelled, labelled=keys)),
            self.found.post.deliver(1).map(partial(send_table, kind="edges", table=edges)),
        )
        # A label makes its pair a candidate. "kept" may count some twice, and is only a bound.
        added = {"kept": len(edges), "candidates": int((self.found.passes == 0).sum())}
        return replace(scores, stored=stored, tasks=_with_added(scores.tasks, added))

    def noted(self, summary: dict[str, Any]) -> dict[str, Any]:
        if not self.tally:
            return summary
        warnings = list(summary["warnings"])
        if absent := self.tally["absent"]:
            warnings.append(f"{absent:,} of the labels name a record that is not in the input.")
        return summary | {"labels": self.tally, "warnings": warnings}


@dataclass(frozen=True)
class _Found:
    post: Post  # the records, on the executors
    writer: EdgeWriter
    trained_passes: int  # a bit for each pass whose pairs EM sees
    records: Records
    left: np.ndarray
    right: np.ndarray
    labels: np.ndarray

    @cached_property
    def passes(self) -> np.ndarray:
        """A bit for each pass that finds the pair."""
        passes = self.writer.sweeper.passes
        return shared_passes(pass_keys(self.records, passes), passes, self.left, self.right)

    def patterns(self) -> Patterns:
        sweeper = self.writer.sweeper
        fields, sources = sweeper.fields, self.records.sources
        vocabulary = build_vocabulary(self.records, fields)
        states = pair_states(vocabulary, compile_rules(fields.comparisons), self.left, self.right)
        scopes = sweeper.scopes.between[sources[self.left], sources[self.right]]
        return Patterns(
            fields.comparisons,
            np.ascontiguousarray(states.T, np.int32),
            scopes.astype(np.intp),
            self.passes & self.trained_passes != 0,
            np.ones(len(scopes)),
            self.labels,
        )

    def edges(self, model: Model) -> pa.Table:
        edges = self.writer.given(model.weights, self.records, self.left, self.right)
        return edges.append_column("label", pa.array(self.labels))


def _fetch(
    job: Job, names: set[Name], shards: Shards, sweeper: Sweeper, salt: int
) -> tuple[Post, Records | None, dict[Name, int]]:
    """The named records that exist, and the row of each."""
    sources = [source.name for source in job.sources]
    known = [name for name in names if name[0] in sources]
    numbers = np.array([sources.index(source) for source, _ in known], np.int8)
    keys = record_keys(numbers, pa.array([id_ for _, id_ in known], pa.string()), salt)
    post = shards.post.map(partial(pick_records, keys=keys, salt=salt))
    packed = post.collect().get("records")
    if packed is None:
        return post, None, {}
    records = Records.unpack(packed, sweeper.width)
    found = zip(records.sources, records.ids.to_pylist(), strict=True)
    return post, records, {(sources[source], id_): row for row, (source, id_) in enumerate(found)}


def _with_added(tasks: list[dict], added: dict[str, int]) -> list[dict]:
    first = tasks[0] if tasks else {"compared": 0, "kernel_seconds": 0.0, "seconds": 0.0}
    return [first | {name: first.get(name, 0) + more for name, more in added.items()}, *tasks[1:]]
