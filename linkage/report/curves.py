"""A run's pairs against the truth: precision and recall at each threshold."""

from typing import Any

import numpy as np
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from linkage.accuracy.belin_rubin import FEWEST_PAIRS, SURE, train
from linkage.estimate.stored import Trained
from linkage.evaluate.confusion import Confusion
from linkage.evaluate.pairs import KEY, labelled_records
from linkage.report.tallied import threshold_weights

# Even steps of log2 odds, from below 0.01 to above 0.999.
THRESHOLDS = 1 / (1 + np.exp2(-np.arange(-7, 12.5, 0.5)))


def against_truth(
    trained: Trained, pairs: DataFrame, truth: DataFrame, confusion: Confusion
) -> dict[str, Any]:
    """The figures of `evaluate`, the curves, and what Belin-Rubin calibration is trained on."""
    if len(trained.job.sources) > 1:
        pairs = pairs.where(F.col("source_l") != F.col("source_r"))
    entities = labelled_records(truth, "entity_id", "truth")
    pairs = pairs.select(*_end("l"), *_end("r"), "match_weight", "match_probability")
    for side in "lr":
        pairs = pairs.join(entities.toDF(*_end(side), f"entity_{side}"), _end(side), "inner")
    pairs = pairs.withColumn("matching", F.col("entity_l") == F.col("entity_r"))
    whole = trained.job.output.non_links
    return confusion.as_dict() | {
        "curve": _curve(pairs, confusion.true_links + confusion.missed_links),
        "calibration": _calibration(trained, pairs) if whole else None,
    }


def _end(side: str) -> list[str]:
    return [f"{name}_{side}" for name in KEY]


def _curve(pairs: DataFrame, matches: int) -> dict[str, list[float]]:
    """From the highest threshold that takes in every pair, to the highest that any reaches."""
    cuts = F.array(*map(F.lit, THRESHOLDS.tolist()))
    reached = F.filter(cuts, lambda cut: cut <= F.col("match_probability"))
    pairs = pairs.withColumn("reached", F.size(reached))
    counts = np.zeros((2, len(THRESHOLDS) + 1))
    grouped = pairs.groupBy("matching", "reached").count()
    for matching, place, count in grouped.collect():
        counts[int(matching), place] = count
    false, true = np.cumsum(counts[:, :0:-1], axis=1)[:, ::-1]
    linked = false + true
    shown = (linked > 0) & (np.append(linked[1:], 0) < linked[0])
    return {
        "probability": THRESHOLDS[shown].round(6).tolist(),
        "precision": (true[shown] / linked[shown]).round(6).tolist(),
        "recall": (true[shown] / max(matches, 1)).round(6).tolist(),
    }


def _calibration(trained: Trained, pairs: DataFrame) -> dict[str, Any] | None:
    floor, weight = float(trained.floors[trained.rule.scopes.counted].min()), F.col("match_weight")
    if not np.isfinite(floor):
        return None
    best_l, best_r = (weight == F.max(weight).over(Window.partitionBy(*_end(s))) for s in "lr")
    near = (weight >= floor) & (weight < float(np.round(threshold_weights(trained)["link"] + SURE)))
    best, bins = (
        pairs.withColumn("best", best_l & best_r).where(near).where("best"),
        F.floor(weight),
    )
    rows = np.array(best.groupBy("matching", bins).count().collect(), float).reshape(-1, 3)
    matching, starts, counts = rows.T
    classes = counts * matching, counts * (1 - matching)
    if min(own.sum() for own in classes) < FEWEST_PAIRS:
        return None
    shape = train(starts + 0.5 - np.floor(floor), *classes)
    return {name: np.round(value, 4).tolist() for name, value in shape._asdict().items()}
