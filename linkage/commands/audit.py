"""`linkage audit`: a run's false and missed links, measured on a clerical sample."""

import hashlib
import json
import os
from argparse import ArgumentParser, Namespace
from typing import Any

import pydantic

from linkage.errors import InputError
from linkage.job import Job
from linkage.publish import MANIFEST, claim, write_text
from linkage.report.page import render
from linkage.review import sitting
from linkage.review.audit import LEAST_SIZE, USUAL_SIZE, Audit, Stratum, draw_audit
from linkage.review.desk import Ledger
from linkage.review.labels import AUDIT, Answers, append, header_of, read_answers
from linkage.review.queue import check_size
from linkage.review.sheet import read_sheet

MOST_LINKED_PAIRS = 2_000_000_000  # each is formed once, to be counted
# With model.json, these figures tell one run's results from another's.
MARKS = ("records", "links", "possible_links", "clusters", "linked_pairs", "estimated_false_links")


def add_arguments(parser: ArgumentParser) -> None:
    sitting.add_arguments(parser, USUAL_SIZE)


def run(arguments: Namespace) -> None:
    job, summary = sitting.open_job(arguments), _read_summary(arguments.run)
    marks = json.dumps([sitting.read_result(arguments.run, "model.json"), *map(summary.get, MARKS)])
    purpose = f"audit-{hashlib.sha256(marks.encode()).hexdigest()[:10]}"
    path = f"{os.path.splitext(arguments.job)[0]}.{purpose}.jsonl"
    answered = read_sheet(arguments.answered, purpose) if arguments.answered else []
    if not os.path.exists(path):
        append(path, [], _draw(arguments, job, summary))
    ledger = Ledger(job, path, *read_answers(None, path, AUDIT))
    audit = _stored_audit(ledger, arguments.size)
    if arguments.answered:
        print(f"Took {ledger.record(answered):,} new answers.")
    else:
        sitting.ask(arguments, ledger, audit.questions, purpose)
    if not arguments.export and (ledger.answers.given or not audit.questions):
        results = audit.results(ledger.answers, summary["estimated_missed_links"])
        print(_lines(results))
        _publish(arguments.run, summary, results)
        dropped = ", which is now without its examples" if job.report.examples else ""
        print(f"Added to summary.json and to report.html{dropped}.")


def _read_summary(folder: str) -> dict[str, Any]:
    try:
        return dict(json.loads(sitting.read_result(folder, "summary.json")))
    except (TypeError, ValueError):
        raise InputError(f"{folder}: summary.json is damaged. Run the job again.") from None


def _draw(arguments: Namespace, job: Job, summary: dict[str, Any]) -> dict[str, Any]:
    check_size(size := USUAL_SIZE if arguments.size is None else arguments.size, LEAST_SIZE)
    if summary["linked_pairs"] > MOST_LINKED_PAIRS:
        raise InputError(
            f"{arguments.run}: the clusters hold {summary['linked_pairs']:,} pairs, and an audit's "
            f"limit is {MOST_LINKED_PAIRS:,}."
        )
    path = job.review.labels
    labels = read_answers(None, path)[1] if path else Answers()
    audit = draw_audit(job, *sitting.open_tables(arguments.run), labels, size)
    return header_of(AUDIT) | {"size": size, "strata": [s._asdict() for s in audit.strata]}


def _stored_audit(ledger: Ledger, size: int | None) -> Audit:
    try:
        strata = pydantic.TypeAdapter(list[Stratum]).validate_python(ledger.header.get("strata"))
    except pydantic.ValidationError:
        raise InputError(f"{ledger.path} is damaged: its first line holds no sample.") from None
    if size not in (None, ledger.header.get("size")):
        raise InputError(
            f"{ledger.path} holds this run's sample, of size {ledger.header.get('size')}. Leave "
            "out --size to go on with it, or move the file to draw another."
        )
    return Audit(strata)


def _publish(folder: str, summary: dict[str, Any], results: dict[str, Any]) -> None:
    audited = summary | {"audit": results}
    with claim(None, folder, ["summary.json", "report.html"]) as output:
        if _read_summary(folder) != summary:
            raise InputError(f"{folder} has changed during the audit, and was left as it is.")
        write_text(None, f"{output.staging}/summary.json", json.dumps(audited, indent=2) + "\n")
        write_text(None, f"{output.staging}/report.html", render(audited))
        # It is still that run's result, so an incremental run with no changes leaves it alone.
        output.commit(run=json.loads(sitting.read_result(folder, MANIFEST)).get("run", ""))


def _lines(results: dict[str, Any]) -> str:
    def figure(name: str) -> str:
        estimate, low, high = results[name].values()
        middle = "too few answers" if estimate is None else f"{estimate:,.0f}"
        return f"{middle} ({results['confidence']:.0%} interval {low:,} to {high:,})"

    lines = [
        f"Answered {results['answered']:,} of {results['drawn']:,}; {results['unsure']:,} unsure.",
        f"False links: {figure('false_links')}",
        f"Missed links among the pairs written: {figure('missed_links')}",
    ]
    if beyond := results["missed_links_out_of_reach"]:
        lines.append(f"The model expects {beyond:,.0f} more to be missed, out of an audit's reach.")
    return "\n".join(lines)
