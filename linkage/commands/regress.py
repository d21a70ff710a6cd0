"""`linkage regress`: regress one source's variable on another's, across a run's links."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from linkage.errors import InputError
from linkage.job import Job
from linkage.job.files import load_job, open_sources
from linkage.publish import publish, write_text
from linkage.read import read_errors, read_table
from linkage.regress import Regression, Variables, regress
from linkage.regress.cycle import Round, relink
from linkage.regress.regression import CANDIDATES
from linkage.spark.batches import unmeasured_batches
from linkage.spark.session import start_session

ENTRIES = ["regression.json", "relinked"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("job", metavar="JOB.toml", help="its sources hold the variables")
    add("run", metavar="RUN", nargs="?", help="the output of linkage run; not with --relink")
    add("--response", required=True, metavar="SOURCE.COLUMN")
    add("--predictors", required=True, nargs="+", metavar="SOURCE.COLUMN", help="of one source")
    add("--candidates", type=int, default=CANDIDATES, metavar="N", help="(default %(default)s)")
    add("--cluster", metavar="COLUMN", help="of the response's source, for clustered errors")
    add("--relink", type=int, metavar="ROUNDS", help="link, regress, edit, and link again")
    add("--output", metavar="DIR", help="for regression.json and, with --relink, relinked/")


def run(arguments: Namespace) -> None:
    if (arguments.run is None) == (arguments.relink is None):
        raise InputError("Give either RUN, to use its links, or --relink, to make new ones.")
    if arguments.relink is not None and not arguments.output:
        raise InputError("--relink needs --output, for the new pairs.")
    spark = start_session()
    job = load_job(spark, arguments.job)
    frames = open_sources(spark, job)
    response = _variables(job, frames, [arguments.response], "--response")
    predictors = _variables(job, frames, arguments.predictors, "--predictors")
    options = {"candidates": arguments.candidates, "cluster": arguments.cluster}
    staged = publish(spark, arguments.output, ENTRIES) if arguments.output else nullcontext("")
    with read_errors(), staged as staging:
        if arguments.run:
            pairs = read_table(spark, f"{arguments.run}/pairs")
            with unmeasured_batches(spark):
                report = _show(regress(pairs, response, predictors, **options))
        else:
            rounds = relink(job, frames, response, predictors, rounds=arguments.relink, **options)
            report = _follow(rounds, f"{staging}/relinked")
        if staging:
            write_text(spark, f"{staging}/regression.json", json.dumps(report, indent=2))


def _variables(
    job: Job, frames: dict[str, DataFrame], names: Sequence[str], option: str
) -> Variables:
    for source in sorted(job.sources, key=lambda source: -len(source.name)):
        if all(name.startswith(f"{source.name}.") for name in names):
            columns = [name.removeprefix(f"{source.name}.") for name in names]
            return Variables(source.name, frames[source.name], source.id, columns)
    raise InputError(f"{option} takes SOURCE.COLUMN, with one source out of: {', '.join(frames)}.")


def _follow(rounds: Iterator[Round], folder: str) -> dict[str, Any]:
    """The first round's report, with the later ones inside it. Writes the last round's links."""
    reports, before = [], None
    for number, latest in enumerate(rounds):
        if before:
            before.release()
        before = latest.linkage
        print(f"\nRelinkage {number}: {latest.changed_links:,} changes" if number else "Linkage")
        reports.append({**_show(latest.regression), "changed_links": latest.changed_links})
    latest.linkage.pairs.write.parquet(f"{folder}/pairs")
    latest.linkage.clusters.write.parquet(f"{folder}/clusters")
    latest.linkage.release()
    return {**reports[0], "relinked": reports[1:]}


def _show(fit: Regression) -> dict[str, Any]:
    print(f"{fit.links:,} links, of which {fit.expected_false_links:,.0f} are expected to be false")
    print(pd.DataFrame(fit.rows()).to_string(index=False, float_format="{:.5g}".format))
    return {
        "links": fit.links,
        "expected_false_links": fit.expected_false_links,
        "residual_variance": fit.residual_variance,
        "coefficients": fit.rows(),
    }
