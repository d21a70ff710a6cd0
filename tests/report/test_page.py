import json
import re

import memory
import pytest
from people import run, sample, table

from linkage.explain import Record, explain_records
from linkage.report.examples import Example
from linkage.report.page import render

MARKUP = "<a href=x>'\"</script><b>&amp;"
NEW_KEYS = "error_rates weights errors_by_threshold cluster_sizes subgroups linked_records".split()
AUDIT = {
    "answered": 480,
    "false_links": {"estimate": 31.0, "low": 12, "high": 140},
    "missed_links": {"estimate": None, "low": 0, "high": 44},
    "strata": [{"name": MARKUP, "pairs": 9, "drawn": 3, "answered": 3, "unsure": 0, "wrong": 1}],
}
TRUTH = {
    "false_links": 3,
    "missed_links": 14,
    "precision": 0.99,
    "recall": 0.95,
    "curve": {"probability": [0.1, 0.5], "precision": [0.9, 0.99], "recall": [0.97, 0.95]},
}


@pytest.fixture(scope="module")
def marked():
    """A run in which a source, a field and a pass have markup for a name."""
    made = sample("households", 1000, 1)
    names = [MARKUP if name == "sex" else name for name in made.sources["a"].column_names]
    tables = {MARKUP: made.sources["a"], "b": made.sources["b"]}
    tables = {name: own.rename_columns(names) for name, own in tables.items()}
    fields = {MARKUP if name == "sex" else name: f for name, f in made.job["fields"].items()}
    return run(tables, fields, [["birth_date", MARKUP], ["birth_date", "city"]], unique=tables)


def prose(page):
    return " ".join(
        re.sub(r"<[^>]*>", " ", page[page.index("<body>") : page.index("<script>")]).split()
    )


def test_the_verdict_comes_first_and_says_what_the_passes_cannot_show(marked):
    text = prose(render(marked.summary))
    assert text.index(f"{marked.summary['linked_pairs']} pairs were linked") < text.index("Weights")
    assert "Every pass relies on &#34;birth_date&#34;" in text
    assert "Nobody has checked" in text
    audited = prose(render(marked.summary | {"audit": AUDIT}))
    assert "false links at 31 (12 to 140)" in audited and "Nobody has checked" not in audited


def test_a_measurement_beyond_the_models_range_is_called_out(marked):
    high = marked.summary["error_rates"]["false_links"]["high"]
    assert "Only an audit's range is a 95% confidence interval" in prose(render(marked.summary))
    for low in (int(high), int(high) + 1):
        audit = AUDIT | {"false_links": {"estimate": low + 9, "low": low, "high": low + 99}}
        text = prose(render(marked.summary | {"audit": audit}))
        assert (f"false links is too low: the audit shows {low} or more" in text) == (low > high)
    assert "missed links is too low: the truth file shows 900" in prose(
        render(marked.summary | {"truth": TRUTH | {"missed_links": 900}})
    )


def test_the_page_is_the_same_from_the_summary_as_written(marked):
    assert render(json.loads(json.dumps(marked.summary))) == render(marked.summary)


def test_a_summary_from_before_the_report_still_gives_a_page(marked):
    old = {key: value for key, value in marked.summary.items() if key not in NEW_KEYS}
    old["passes"] = [{"key": "dob", "pairs": 5, "deterministic": False}]
    old["fields"] = {"dob": {"filled": 0.9, "discarded_values": 0, "levels": []}}
    assert "Field completeness" in prose(render(old))


@pytest.mark.parametrize("rows", [[], [("Ann",)], [("Ann",), ("Ann",)]])
@pytest.mark.parametrize("alone", [False, True])
def test_runs_with_next_to_nothing_give_a_page(rows, alone):
    settings = {
        "sources": [{"name": "a", "id": "record_id"}],
        "fields": {"name": "given_name"},
        "deterministic": {"keys": [["name"]], "alone": alone},
        "blocking": {"passes": []},
    }
    summary = memory.run(settings, {"a": table("name", *rows)}).summary
    text = prose(render(json.loads(json.dumps(summary, allow_nan=False))))
    assert f"Among {len(rows)} record" in text
    assert ("cannot be estimated" in text) == alone
    assert ("cannot tell close matches" in text) == (len(rows) == 2 and not alone)


@pytest.mark.browser
def test_every_chart_is_drawn_offline_and_markup_stays_text(marked, page, tmp_path):
    records = (Record(source, MARKUP, {"surname": MARKUP}) for source in (MARKUP, "b"))
    example = Example("A link", 0.5, explain_records(marked.trained, *records))
    check = {"name": MARKUP, "require": MARKUP, "checked": 5, "failed": 1}
    summary = json.loads(json.dumps(marked.summary))
    summary |= {"audit": AUDIT, "truth": TRUTH, "checks": [check], "warnings": [MARKUP]}
    summary["subgroups"][0]["groups"][0]["value"] = MARKUP
    (path := tmp_path / "report.html").write_text(render(summary, [example]), "utf-8")
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(path.as_uri(), timeout=120_000)

    assert (requests, messages) == ([path.as_uri()], [])
    assert set(page.locator("figure h3").all_inner_texts()) >= {
        *summary["fields"],
        "Pairs by weight",
        "Expected errors by threshold",
        "Precision and recall by threshold",
        "Precision against recall",
        "Cost and yield of each pass",
        "Cluster sizes",
        f"Link rate by {MARKUP}",
        "Field completeness",
        "EM convergence",
        "Time by stage",
    }
    drawn = page.locator(".plot", has=page.locator(".trace path"))
    assert drawn.count() == page.locator(".plot").count()
    assert page.locator("body a, body b").count() == 0
    assert page.locator("script").count() == 2
    for place in (".ytick", ".legendtext", "#examples td", "#checks td", "#verdict dd"):
        assert MARKUP in page.locator(place).all_text_contents()
    assert "personal values" in page.locator("header").inner_text()
