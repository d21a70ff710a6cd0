"""The summary's `error_rates`: every estimate of a run's errors that needs no labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from linkage.accuracy.belin_rubin import FEWEST_PAIRS, SURE, Shape, calibrate, train
from linkage.accuracy.blocking_loss import RandomPairs, blocking_loss
from linkage.accuracy.interval import Interval, count_interval
from linkage.job.layout import Layout
from udfs.report.tallies import Columns

MOST_GROWTH = 2.0  # of the non-matches, from training on the model's probabilities to the fit


class Expected(NamedTuple):
    """The model's expectations, in pairs."""

    linked: int
    false: float
    left_apart: float  # matches that were kept as pairs
    unblocked: float
    dropped: float  # matches compared, and too weak to keep
    unseen: float  # those of the last two kinds that no cluster recovered


def error_rates(
    layout: Layout,
    expected: Expected,
    tallies: Mapping[str, Columns],
    link_weight: float,
    floor: float,
    drawn: RandomPairs,
    gibbs: Mapping[str, Any] | None,
) -> dict[str, Any]:
    def interval(name: str, count: float) -> Interval:
        return count_interval(count, gibbs["factors"][name] if gibbs else (1.0,))

    found_by, matches = tallies["by_passes"]["passes"], tallies["by_passes"]["matches"]
    by_model = interval("lost_to_blocking", expected.unblocked)
    lost = blocking_loss(layout, found_by, matches, by_model, drawn)
    # Clusters are taken to recover the same share of the loss, whatever its size.
    unrecovered = min(expected.unseen / max(expected.unblocked + expected.dropped, 1e-9), 1)
    more, less, most = (
        (lost[end] - own) * unrecovered for end, own in zip(Interval._fields, by_model, strict=True)
    )
    false = interval("false_links", expected.false)
    missed, low, high = interval("missed_links", expected.left_apart + expected.unseen)
    missed += more
    missing = Interval(missed, float(np.clip(low + less, 0, missed)), max(high + most, missed))
    true = max(expected.linked - expected.false, 0)
    return {
        "false_links": false.rounded(),
        "missed_links": missing.rounded(),
        "false_link_rate": _rate([count / max(expected.linked, 1) for count in false]),
        "missed_link_rate": _rate([count / max(true + count, 1e-9) for count in missing]),
        "lost_to_blocking": lost,
        "belin_rubin": _belin_rubin(layout, tallies["by_weight"], link_weight, floor),
        "gibbs": gibbs and {name: value for name, value in gibbs.items() if name != "factors"},
    }


def _rate(ends: list[float]) -> dict[str, float]:
    return Interval(*(min(float(end), 1.0) for end in ends)).rounded(8)


def _belin_rubin(
    layout: Layout, by_weight: Columns, link_weight: float, floor: float
) -> dict[str, Any]:
    if not all(layout.scopes.unique):
        return {"reason": "It is for one-to-one links, and a source is not unique."}
    # Weights are measured from the weakest that is kept, which makes them positive.
    origin, given = np.floor(floor), layout.job.report.calibration
    if not (np.isfinite(origin) and origin < link_weight < np.inf):
        return {"reason": "A threshold admits every pair, or none."}
    kept = (by_weight["bin"] >= origin) & (by_weight["bin"] < np.round(link_weight + SURE))
    weights = by_weight["bin"][kept] + 0.5 - origin
    pairs, matches = by_weight["best"][kept], by_weight["best_matches"][kept]
    others = pairs - matches
    if min(matches.sum(), others.sum()) < FEWEST_PAIRS:
        return {"reason": f"Too few pairs are in doubt: it needs {FEWEST_PAIRS} of each class."}
    shape = Shape(**given.model_dump()) if given else train(weights, matches, others)
    fit = calibrate(shape, weights, pairs, link_weight - origin)
    if not given and fit.non_matches > MOST_GROWTH * others.sum():
        return {"reason": "The two curves do not separate: the lower takes in the weak matches."}
    above = pairs @ np.clip(weights + 0.5 - (link_weight - origin), 0, 1)
    return Interval(*(float(rate * above) for rate in fit.false_rate)).rounded() | {
        "trained_on": "truth" if given else "model",
        "misfit": round(fit.misfit, 3),
    }
