"""Charts of the weights, and of the errors that each threshold would make."""

import math
from collections.abc import Iterator
from typing import Any

from linkage.explain import Explanation
from linkage.report.page.figures import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    Chart,
    axis,
    figure,
    line,
    log_axis,
    marks,
    rows,
)
from linkage.report.page.wording import Summary

PROBABILITY_TICKS = (0.02, 0.1, 0.5, 0.9, 0.99, 0.999)


def field_charts(summary: Summary) -> Iterator[Chart]:
    """One for each field, all on the same scale."""
    fields = {name: field["levels"] for name, field in summary["fields"].items() if field["levels"]}
    weights = [0, *(_shown(level) for levels in fields.values() for level in levels)]
    scale = axis("bits", range=[min(weights) - 1, max(weights) + 1])
    for name, levels in fields.items():
        bars = {
            "x": list(map(_shown, levels)),
            "marker": {
                "color": [BLUE if level["weight"] > 0 else RED for level in levels],
                "opacity": [0.35 if level["little_evidence"] else 1 for level in levels],
            },
            "text": [" too few pairs" * (_shown(level) != level["weight"]) for level in levels],
            "textposition": "outside",
            "textfont": {"color": GREY},
            "cliponaxis": False,
            "hovertext": [f"m = {level['m']}, u = {level['u']}" for level in levels],
            "hoverinfo": "text",
        }
        drawn = rows([level["level"] for level in levels], [bars], scale)
        drawn["layout"]["margin"]["l"] = 270  # so that the charts' scales line up
        yield Chart(name, "", drawn)


def _shown(level: dict[str, Any]) -> float:
    """A level that is rare in both classes owes its weight to smoothing alone."""
    return min(level["weight"], 0) if level["little_evidence"] else level["weight"]


def weight_histogram(summary: Summary) -> Iterator[Chart]:
    if not (bins := summary.get("weights")) or not bins["from"]:
        return
    kinds = {"links": BLUE, "non_links": GREY, "possible_links": ORANGE}
    names = {"links": "links", "non_links": "non-links", "possible_links": "possible links"}
    traces = [
        {
            "type": "bar",
            "name": names[kind],
            "x": [start + 0.5 for start in bins["from"]],
            "y": [pairs or None for pairs in bins[kind]],
            "width": 0.9,
            "marker": {"color": colour, "opacity": 0.75},
        }
        for kind, colour in kinds.items()
    ]
    y = log_axis("pairs", (pairs for kind in kinds for pairs in bins[kind]))
    yield Chart(
        "Pairs by weight",
        "A deep valley at the link threshold means that few pairs are in doubt. Clear non-links "
        "are left out. A pair above the threshold can still lose to a rival.",
        figure(
            traces,
            axis("match weight (bits)", zeroline=False),
            y,
            barmode="overlay",
            **marks(bins["thresholds"]),
        ),
    )


def threshold_errors(summary: Summary) -> Iterator[Chart]:
    if not (curve := summary.get("errors_by_threshold")):
        return
    false, missed = curve["false_links"], curve["missed_links"]
    both = [round(a + b, 1) for a, b in zip(false, missed, strict=True)]
    series = {"both": (both, GREY), "false links": (false, RED), "missed links": (missed, BLUE)}
    yield Chart(
        "Expected errors by threshold",
        "If each pair were linked on its own probability. Clustering comes after that, so the "
        "run's totals can differ.",
        _by_threshold(summary, curve, series, axis("pairs", rangemode="tozero", tickformat=",~r")),
    )


def truth_curves(summary: Summary) -> Iterator[Chart]:
    truth = summary.get("truth")
    if not truth or not (curve := truth["curve"])["probability"]:
        return
    series = {"precision": (curve["precision"], RED), "recall": (curve["recall"], BLUE)}
    yield Chart(
        "Precision and recall by threshold",
        "Against the truth file, if each written pair were linked on its own probability.",
        _by_threshold(summary, curve, series, axis(tickformat=".2~%")),
    )
    pairs = line("pairs, at each threshold", curve["recall"], curve["precision"], BLUE)
    run = {
        "type": "scatter",
        "mode": "markers",
        "name": "this run's clusters",
        "x": [truth["recall"]],
        "y": [truth["precision"]],
        "marker": {"color": ORANGE, "size": 11},
    }
    x, y = (axis(name, tickformat=".2~%") for name in ("recall", "precision"))
    yield Chart(
        "Precision against recall",
        "Up and to the right is better. Recall counts the true pairs that blocking lost.",
        figure([pairs | {"mode": "lines+markers", "marker": {"size": 4}}, run], x, y),
    )


def waterfall(found: Explanation, probability: float) -> dict[str, Any]:
    bits = [("prior", found.prior_weight), *((step.field, step.weight) for step in found.steps)]
    # A probability that has rounded to 0 or 1 no longer tells its odds.
    if 1e-9 < probability < 1 - 1e-9:
        rivals = _log_odds(probability) - found.prior_weight - found.match_weight
        bits += [("rivals, or lack of them", rivals)] * (abs(rivals) > 0.01)
    steps = {
        "type": "waterfall",
        "measure": ["relative"] * len(bits) + ["total"],
        "x": [*(round(weight, 2) for _, weight in bits), 0],
        "increasing": {"marker": {"color": BLUE}},
        "decreasing": {"marker": {"color": RED}},
        "totals": {"marker": {"color": GREY}},
        "connector": {"line": {"color": GREY, "width": 1}},
        "hoverinfo": "delta+text",
    }
    labels = [*(name for name, _ in bits), "in all"]
    return rows(labels, [steps], axis("log2 odds of a match", zerolinecolor="#26303a"))


def _by_threshold(
    summary: Summary, curve: dict[str, list], series: dict[str, tuple[list, str]], y: dict[str, Any]
) -> dict[str, Any]:
    """The scale is of odds, which spreads out the probabilities near 1."""
    places = list(map(_log_odds, curve["probability"]))
    hover = {
        "customdata": curve["probability"],
        "hovertemplate": "%{y} at a threshold of %{customdata:.4~g}",
    }
    traces = [line(name, places, *drawn) | hover for name, drawn in series.items()]
    x = axis(
        "link threshold (probability)",
        tickvals=list(map(_log_odds, PROBABILITY_TICKS)),
        ticktext=list(map(str, PROBABILITY_TICKS)),
        zeroline=False,
    )
    used = summary["thresholds"]["link"].get("probability", 0)
    return figure(traces, x, y, **marks({"this run": _log_odds(used)} if 0 < used < 1 else {}))


def _log_odds(probability: float) -> float:
    return round(math.log2(probability / (1 - probability)), 3)
