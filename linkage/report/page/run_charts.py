"""Charts of the passes, the clusters, the input and the run itself."""

from collections.abc import Iterator
from typing import Any

from linkage.report.page.figures import (
    BLUE,
    GREY,
    ORANGE,
    Chart,
    axis,
    figure,
    line,
    log_axis,
    rows,
    text,
)
from linkage.report.page.wording import POOLED, Summary, count, counted, percent

SHARES = {"range": [0, 1.01], "tickformat": ".0%"}


def pass_yields(summary: Summary) -> Iterator[Chart]:
    passes = summary["passes"]
    kinds = {
        "pairs": ("pairs it makes", GREY),
        "links": ("links it finds", BLUE),
        "links_found_by_no_other": ("links that no other pass finds", ORANGE),
    }
    traces = [
        {"name": name, "marker": {"color": colour}} | _labelled([own[kind] for own in passes])
        for kind, (name, colour) in kinds.items()
        if passes and kind in passes[0]
    ]
    if traces:
        x = log_axis("pairs (log scale)", (own["pairs"] for own in passes))
        x["range"][1] += 0.3  # room for the labels
        yield Chart(
            "Cost and yield of each pass",
            "A pass that makes many pairs, and finds no links of its own, can go."
            + " Passes with several keys a record may count a pair twice."
            * any(own.get("at_most") for own in passes),
            rows([own["key"] for own in passes], traces, x),
            wide=True,
        )


def cluster_sizes(summary: Summary) -> Iterator[Chart]:
    if not (bands := summary.get("cluster_sizes")) or not summary["records"]:
        return
    counts = [band["clusters"] for band in bands]
    x = log_axis("clusters (log scale)", counts)
    x["range"][1] += 0.6
    yield Chart(
        "Cluster sizes",
        f"The largest holds {counted(summary['largest_cluster'], 'record')}. One far larger "
        "than the rest often hangs on a placeholder value.",
        rows(list(map(_band, bands)), [_labelled(counts)], x),
    )


def link_rates(summary: Summary) -> Iterator[Chart]:
    if "linked_records" in summary and summary["records"]:
        shares = [summary["linked_records"][s] / max(n, 1) for s, n in summary["sources"].items()]
        bars = {"x": shares, "text": list(map(percent, shares)), "textposition": "auto"}
        yield Chart(
            "Link rate by source",
            "The share of the records that are in a cluster with another.",
            rows(list(summary["sources"]), [bars], axis("records linked", **SHARES)),
        )
    for column in summary.get("subgroups", ()):
        values = {group["value"] for group in column["groups"]}
        ordered = sorted(values, key=lambda value: (not value, value is None, value))
        traces = []
        for source in summary["sources"]:
            own = [group for group in column["groups"] if group["source"] == source]
            traces.append(
                {
                    "name": text(source),
                    "x": [round(group["linked"] / group["records"], 4) for group in own],
                    "y": [ordered.index(group["value"]) for group in own],
                    "hovertext": [f"{count(g['linked'])} of {count(g['records'])}" for g in own],
                }
            )
        labels = [POOLED if value is None else value or "(blank)" for value in ordered]
        yield Chart(
            f"Link rate by {column['column']}",
            "In a group with a low rate, fewer have another record, or more are missed.",
            rows(labels, traces, axis("records linked", **SHARES)),
        )


def completeness(summary: Summary) -> Iterator[Chart]:
    if not (fields := summary["fields"]):
        return
    shares = [own.get("filled_by_source", {"all": own["filled"]}) for own in fields.values()]
    traces = [{"name": text(name), "x": [own[name] for own in shares]} for name in shares[0]]
    yield Chart(
        "Field completeness",
        "After cleaning: placeholders and unreadable values count as blank.",
        rows(list(fields), traces, axis("records with a value", **SHARES)),
    )


def convergence(summary: Summary) -> Iterator[Chart]:
    if not (fit := summary["model"]["convergence"]):
        return
    gains = [round(objective - fit["objectives"][0], 3) for objective in fit["objectives"]]
    top = max(*gains, 1)
    trace = line("gain", list(range(len(gains))), gains, BLUE) | {"mode": "lines+markers"}
    yield Chart(
        "EM convergence",
        f"EM {'settled' if fit['converged'] else 'had not settled'} after {fit['iterations']} "
        "iterations in all. Only its last run is shown, so a flat line is good: a gain under 1 is "
        "negligible.",
        figure(
            [trace],
            axis("iteration", dtick=len(gains) // 10 + 1, zeroline=False),
            axis("log likelihood gained", range=[-0.05 * top, 1.05 * top]),
            height=240,
        ),
    )


def stage_times(summary: Summary) -> Iterator[Chart]:
    if seconds := summary.get("seconds"):
        bars = {"x": [round(taken, 2) for taken in seconds.values()]}
        yield Chart(
            "Time by stage",
            f"{sum(seconds.values()):,.1f} s in all.",
            rows(list(seconds), [bars], axis("seconds")),
        )


def _labelled(counts: list[int]) -> dict[str, Any]:
    """Bars for a log scale, where a zero needs a stub to carry its label."""
    return {
        "x": [number or 0.51 for number in counts],
        "text": list(map(count, counts)),
        "textposition": "outside",
        "constraintext": "none",
        "cliponaxis": False,
        "hoverinfo": "text",
    }


def _band(band: dict[str, int]) -> str:
    least, most = band["from"], band["to"]
    if most == 1:
        return "1 record"
    return f"{least:,}{'' if most == least else f' to {most:,}' if most else ' or more'} records"
