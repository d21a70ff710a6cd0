"""Putting the page together."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2

from linkage.report.page import decision_charts, run_charts, verdict, wording
from linkage.report.page.figures import Chart

if TYPE_CHECKING:
    from linkage.report.examples import Example


class Section(NamedTuple):
    title: str
    note: str
    charts: list[Chart]
    style: str = "charts"


def render(summary: dict[str, Any], examples: Sequence["Example"] = ()) -> str:
    """The page for a summary, of this version or an earlier one. Examples hold personal values."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for word in (wording.count, wording.percent, wording.rough, wording.span):
        environment.filters[word.__name__] = word
    return environment.get_template("report.html").render(
        summary=summary,
        headline=verdict.headline(summary),
        findings=verdict.findings(summary),
        sections=[section for section in _sections(summary) if section.charts],
        examples=[
            (example, decision_charts.waterfall(example.explanation, example.probability))
            for example in examples
        ],
        plotly=files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8"),
    )


def _sections(summary: dict[str, Any]) -> Iterator[Section]:
    yield Section(
        "Weights by field",
        "What each level of agreement adds to a pair's weight, on average: one bit doubles the "
        "odds of a match. A pair takes the first level that fits it, and “else” if none does. Rare "
        "values earn more, and fields that go together earn less than their sum. Pale bars rest "
        "on few matches.",
        list(decision_charts.field_charts(summary)),
        "columns",
    )
    drawers = {
        "Thresholds": (
            decision_charts.weight_histogram,
            decision_charts.threshold_errors,
            decision_charts.truth_curves,
        ),
        "Blocking": (run_charts.pass_yields,),
        "Who is linked": (run_charts.cluster_sizes, run_charts.link_rates),
        "Input and run": (run_charts.completeness, run_charts.convergence, run_charts.stage_times),
    }
    for title, own in drawers.items():
        yield Section(title, "", [chart for draw in own for chart in draw(summary)])
