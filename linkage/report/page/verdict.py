"""What a run came to, in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

from linkage.report.page.wording import POOLED, Summary, count, counted, percent, rough, span

NOTABLE_LOSS = 0.02  # of all matches
NOTABLE_GAP, FEWEST_COMPARED = 0.1, 200  # between two subgroups' link rates; records in each


class Finding(NamedTuple):
    topic: str
    text: str
    alarming: bool = False


def headline(summary: Summary) -> str:
    linked, records = summary["linked_pairs"], counted(summary["records"], "record")
    opening = f"Among {records}, {counted(linked, 'pair was', 'pairs were')} linked."
    false, missed = summary["estimated_false_links"], summary["estimated_missed_links"]
    if false is None:
        return f"{opening} Exact keys alone decided, so the errors cannot be estimated."
    true = max(linked - false, 0) + missed
    wrong = f"about {rough(false)} of them ({percent(false / max(linked, 1))}) to be false"
    lost = f"about {rough(missed)} of the true pairs ({percent(missed / max(true, 1))})"
    wrong = wrong if false >= 1 else "less than one of them to be false"
    lost = lost if missed >= 1 else "less than one true pair"
    return f"{opening} The model expects {f'{wrong}, and ' if linked else ''}{lost} to be missed."


def findings(summary: Summary) -> list[Finding]:
    """The alarming ones first."""
    topics = (_gate, _refuted, _evidence, _blocking, _checks, _subgroups, _review, _history)
    found = [finding for topic in topics for finding in topic(summary)]
    found += [Finding("Warning", warning, True) for warning in summary["warnings"]]
    return sorted(found, key=lambda finding: not finding.alarming)


def _gate(summary: Summary) -> Iterator[Finding]:
    failed = [test["setting"] for test in summary.get("gate") or () if not test["passed"]]
    if failed:
        yield Finding("Gate", f"The run fails {', '.join(failed)}.", True)
    elif summary.get("gate"):
        yield Finding("Gate", "The run is within every bound that the job sets.")


def _refuted(summary: Summary) -> Iterator[Finding]:
    """The headline quotes the model, so a measurement that is beyond its range must stand out."""
    rates, truth, audit = (summary.get(key) for key in ("error_rates", "truth", "audit"))
    if not rates or not (measured := truth or audit):
        return
    for key in ("false_links", "missed_links"):
        least = measured[key] if truth else measured[key]["low"]
        if least > rates[key]["high"]:
            shown = f"truth file shows {count(least)}" if truth else f"audit shows {count(least)}"
            yield Finding(
                "Estimate",
                f"The model's figure for {key.replace('_', ' ')} is too low: the {shown}"
                f"{'' if truth else ' or more'}. Quote that instead.",
                True,
            )


def _evidence(summary: Summary) -> Iterator[Finding]:
    if truth := summary.get("truth"):
        yield Finding(
            "Truth",
            f"The truth file shows {counted(truth['false_links'], 'false link')} and "
            f"{count(truth['missed_links'])} missed: precision is {percent(truth['precision'])} "
            f"and recall {percent(truth['recall'])}.",
        )
    if audit := summary.get("audit"):
        false, missed = (
            f"{rough(own['estimate'])} ({span(own)})" if own["estimate"] is not None else span(own)
            for own in (audit["false_links"], audit["missed_links"])
        )
        yield Finding(
            "Audit",
            f"An audit of {counted(audit['answered'], 'pair')} puts the false links at {false}, "
            f"and the missed links among the pairs it could draw at {missed}. Its intervals do not "
            "rest on the model.",
        )
    if not (truth or audit) and summary["estimated_false_links"] is not None:
        yield Finding(
            "Trust",
            "Nobody has checked these estimates. They hold if the model fits, and when it does not "
            "they usually run low, sometimes tenfold. “linkage audit” measures the false "
            "links on a sample.",
        )


def _blocking(summary: Summary) -> Iterator[Finding]:
    if not (rates := summary.get("error_rates")):
        return
    lost = rates["lost_to_blocking"]
    matches = summary["linked_pairs"] - rates["false_links"]["estimate"]
    matches = max(matches + rates["missed_links"]["estimate"], lost["estimate"], 1)
    share, recapture = lost["estimate"] / matches, lost["recapture"]
    size = f"{rough(lost['estimate'])} of the true pairs ({percent(share)}"
    if reason := recapture.get("reason"):
        text = f"These passes cannot reveal what they lose. {reason} "
        if lost["guessed"]:
            text += f"The model guesses {size}), and may be far out."
        else:
            text += f"A sample of random pairs suggests {size}; range {span(lost)})."
    elif lost["estimate"] < 1:
        text = "The passes seem to find every true pair."
    else:
        text = f"About {size}; range {span(lost)}) are found by no pass."
        if lost["random_pairs"].get("low", 0) > recapture["high"]:
            text += " Random pairs show more than the passes' overlap does: they may fail together."
        elif recapture.get("all_need_a_name") and lost["method"] != "random_pairs":
            text += (
                " Every pass needs a name, so these passes cannot reveal the matches whose names "
                "are swapped or all wrong: the loss may be twice this."
            )
    if summary["largest_cluster"] > 2 and lost["estimate"] >= 1:
        text += " Clusters recover some of them."
    notable = share >= NOTABLE_LOSS and lost["estimate"] >= 1
    advice = " A pass on other fields would find more." if notable else ""
    yield Finding("Blocking", text + advice, notable)


def _checks(summary: Summary) -> Iterator[Finding]:
    checks = summary.get("checks") or []
    for check in checks:
        if check["failed"]:
            failing = counted(check["failed"], "linked pair fails", "linked pairs fail")
            yield Finding("Check", f"{failing} “{check['name']}”: see failed_checks/.", True)
        elif not check["checked"]:
            yield Finding("Check", f"No linked pair has the values for “{check['name']}”.", True)
    if checks and all(check["checked"] and not check["failed"] for check in checks):
        yield Finding("Checks", "No linked pair fails a logical check.")


def _subgroups(summary: Summary) -> Iterator[Finding]:
    """The widest gap between two large groups of one source, if it is wide."""
    gaps = []
    for column in summary.get("subgroups", ()):
        for source in summary["sources"]:
            rates = sorted(
                (group["linked"] / group["records"], group["value"] or POOLED)
                for group in column["groups"]
                if group["source"] == source
                and group["value"] != ""
                and group["records"] >= FEWEST_COMPARED
            )
            if rates and (gap := rates[-1][0] - rates[0][0]) >= NOTABLE_GAP:
                gaps.append((gap, source, column["column"], rates[0], rates[-1]))
    if gaps:
        _, source, name, (low, fewest), (high, most) = max(gaps)
        yield Finding(
            "Subgroups",
            f"In {source}, {percent(low)} of the records whose {name} is “{fewest}” are linked, "
            f"against {percent(high)} for “{most}”. An analysis of the links may be biased.",
        )


def _history(summary: Summary) -> Iterator[Finding]:
    if increment := summary.get("increment"):
        yield Finding(
            "Increment",
            f"{counted(increment['arrived'], 'record')} arrived and {count(increment['left'])} "
            "left. Completeness and the passes' costs are those of the last full run.",
        )
    if changes := summary.get("cluster_changes"):
        merges, splits = counted(changes["merges"], "merge"), counted(changes["splits"], "split")
        yield Finding("Changes", f"The earlier run's clusters saw {merges} and {splits}.")


def _review(summary: Summary) -> Iterator[Finding]:
    if possible := summary["possible_links"]:
        waiting = counted(possible, "pair is a possible link", "pairs are possible links")
        yield Finding("Review", f"{waiting}, too doubtful to decide: see “linkage review”.")
    if labels := summary.get("labels"):
        yield Finding(
            "Labels",
            f"{counted(labels['matches'], 'pair')} labelled as matches and "
            f"{count(labels['non_matches'])} as non-matches were taken as given. Review removes "
            "the errors that the model suspects, so its estimate of the rest runs low.",
        )
