"""A stratified random sample of a run's pairs, whose answers measure its errors."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from linkage.accuracy.interval import CONFIDENCE
from linkage.job import Job
from linkage.review.intervals import Count, allocate, estimate_errors
from linkage.review.labels import Answers, Label, Pair
from linkage.review.queue import Question, check_size

USUAL_SIZE, LEAST_SIZE = 500, 100
LEAST_DRAWN = 10  # from a stratum
LEAST_ERROR_RATE = 4e-4  # a model's certainty is what an audit is there to check
IMPLIED_ERROR_RATE = 0.1
LEAST_PROBABILITY = 0.001  # weaker pairs are too many for any sample to say anything of them
# Whether the pairs are in one cluster, and their least probability.
STRATA = {
    "linked, 0.9999 or more": (True, 0.9999),
    "linked, 0.99 to 0.9999": (True, 0.99),
    "linked, 0.9 to 0.99": (True, 0.9),
    "linked, under 0.9": (True, 0.0),
    "linked only through others": (True, None),
    "apart, 0.25 or more": (False, 0.25),
    "apart, 0.05 to 0.25": (False, 0.05),
    "apart, 0.001 to 0.05": (False, LEAST_PROBABILITY),
}
LABELLED = "labelled"


class Stratum(NamedTuple):
    name: str
    linked: bool
    pairs: int
    expected_errors: float  # under the model
    sample: list[Pair]
    labelled_wrong: int | None = None  # of pairs with a training label, which are never drawn


@dataclass(frozen=True)
class Audit:
    strata: list[Stratum]

    @property
    def questions(self) -> list[Question]:
        """Blind and shuffled, so that any first part of them is a random sample too."""
        questions = [Question(*pair) for stratum in self.strata for pair in stratum.sample]
        random.Random(0).shuffle(questions)
        return questions

    def results(
        self, labels: Iterable[Label] | Answers, estimated_missed: float | None = None
    ) -> dict[str, Any]:
        """From the answers so far. `estimated_missed` is the run's `estimated_missed_links`."""
        answers = Answers.of(labels)
        counted = [(stratum, _count(stratum, answers)) for stratum in self.strata]
        false, missed = (
            estimate_errors([count for stratum, count in counted if stratum.linked == linked])
            for linked in (True, False)
        )
        within = sum(stratum.expected_errors for stratum in self.strata if not stratum.linked)
        beyond = None if estimated_missed is None else round(max(estimated_missed - within, 0), 1)
        return {
            "confidence": CONFIDENCE,
            "drawn": sum(len(stratum.sample) for stratum in self.strata),
            "answered": sum(count.answered for stratum, count in counted if stratum.sample),
            "unsure": sum(count.unsure for _, count in counted),
            "false_links": false._asdict(),
            "missed_links": missed._asdict(),
            "missed_links_out_of_reach": beyond,
            "strata": [
                {"name": s.name, "linked": s.linked, "drawn": len(s.sample), **count._asdict()}
                for s, count in counted
            ],
        }


def _count(stratum: Stratum, answers: Answers) -> Count:
    if stratum.labelled_wrong is not None:
        return Count(stratum.pairs, stratum.pairs, 0, stratum.labelled_wrong)
    given = [answers.given[pair] for pair in stratum.sample if pair in answers.given]
    wrong = given.count("non_match" if stratum.linked else "match")
    return Count(stratum.pairs, len(given), given.count("unsure"), wrong)


def draw_audit(
    job: Job,
    pairs: DataFrame,
    clusters: DataFrame,
    labels: Iterable[Label] | Answers = (),
    size: int = USUAL_SIZE,
    seed: int = 0,
) -> Audit:
    """At most `size` pairs. Those among the training `labels` are counted, and never drawn."""
    check_size(size, LEAST_SIZE)
    population = _stratified(_population(job, pairs, clusters), Answers.of(labels))
    totals = population.groupBy("stratum", "linked").agg(
        F.count("*").alias("pairs"), F.sum("doubt").alias("doubt"), F.sum("wrong").alias("wrong")
    )
    order = [*STRATA, LABELLED]
    rows = sorted(totals.collect(), key=lambda row: (order.index(row.stratum), not row.linked))
    open_ = [row for row in rows if row.stratum != LABELLED]
    rates = np.clip([row.doubt / row.pairs for row in open_], LEAST_ERROR_RATE, 0.25)
    sizes = allocate(np.array([row.pairs for row in open_]), rates, size, LEAST_DRAWN)
    samples = _draw(
        population, {r.stratum: (int(n), r.pairs) for r, n in zip(open_, sizes, strict=True)}, seed
    )
    return Audit(
        [
            Stratum(
                r.stratum, r.linked, r.pairs, round(r.doubt, 3), samples.get(r.stratum, []), r.wrong
            )
            for r in rows
        ]
    )


def _name(side: str = "") -> Column:
    return F.struct(F.col(f"source{side}").alias("source"), F.col(f"record_id{side}").alias("id"))


def _population(job: Job, pairs: DataFrame, clusters: DataFrame) -> DataFrame:
    """Every pair that is written or within a cluster. With several sources, those across them."""
    counted = F.col("left") < F.col("right")
    if len(job.sources) > 1:
        counted &= F.col("left.source") != F.col("right.source")
    left, right = (clusters.select("cluster_id", _name().alias(end)) for end in ("left", "right"))
    linked = left.join(right, "cluster_id", "inner").where(counted)
    ends = _name("_l"), _name("_r")
    written = pairs.select(
        F.least(*ends).alias("left"), F.greatest(*ends).alias("right"), "match_probability"
    )
    both = linked.join(written.where(counted), ["left", "right"], "full")
    return both.withColumn("linked", F.col("cluster_id").isNotNull())


def _stratified(population: DataFrame, answers: Answers) -> DataFrame:
    linked, chance = F.col("linked"), F.col("match_probability")
    known = [
        (*pair, given == "match") for pair, given in answers.given.items() if given != "unsure"
    ]
    if known:
        name = "struct<source: string, id: string>"
        schema = f"left {name}, right {name}, matches boolean"
        labelled = population.sparkSession.createDataFrame(known, schema)
        population = population.join(labelled, ["left", "right"], "left")
    wrong = (F.col("matches") != linked if known else F.lit(None)).cast("int")
    stratum = F.when(wrong.isNotNull(), LABELLED)
    for title, (together, least) in STRATA.items():
        strong_enough = chance.isNull() if least is None else chance >= least
        stratum = stratum.when((linked == together) & strong_enough, title)
    doubt = F.coalesce(F.when(linked, 1 - chance).otherwise(chance), F.lit(IMPLIED_ERROR_RATE))
    columns = {"stratum": stratum, "doubt": doubt, "wrong": wrong}
    return population.withColumns(columns).where(F.col("stratum").isNotNull())


def _draw(
    population: DataFrame, wanted: dict[str, tuple[int, int]], seed: int
) -> dict[str, list[Pair]]:
    """For each stratum's (draws, pairs), those with the least hashes."""
    lot = F.pmod(F.xxhash64(F.lit(seed), "left", "right"), F.lit(2**52)) / 2**52
    enough = F.lit(False)
    for name, (draws, pairs) in wanted.items():
        enough |= (F.col("stratum") == name) & (lot < (2 * draws + 50) / pairs)
    samples: dict[str, list[Pair]] = {name: [] for name in wanted}
    for _, name, left, right in sorted(
        population.where(enough).select(lot, "stratum", "left", "right").collect()
    ):
        if len(samples[name]) < wanted[name][0]:
            samples[name].append((tuple(left), tuple(right)))
    return samples
