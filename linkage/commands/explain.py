"""`linkage explain`: why one pair of a run scored as it did."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from linkage.errors import InputError
from linkage.estimate.stored import Trained
from linkage.explain import explain
from linkage.explain.steps import source_number
from linkage.explain.text import explanation_lines
from linkage.job import Job
from linkage.job.files import open_sources
from linkage.publish import read_text
from linkage.read import read_table
from linkage.spark.session import start_session


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the output folder of `linkage run`")
    parser.add_argument("records", metavar="SOURCE:ID", nargs=2, help="a record, as in census:1047")
    parser.add_argument("--json", action="store_true", help="print one line of JSON")


def run(arguments: Namespace) -> None:
    folder = arguments.run.rstrip("/")
    path = f"{folder}/model.json"
    trained = Trained.from_json(read_text(None, path), path)
    left, right = (_split(trained.job, text) for text in arguments.records)
    needed = tuple(source for source in trained.job.sources if source.name in (left[0], right[0]))
    for source in needed:
        if source.path is None:
            raise InputError(
                f'{path}: source "{source.name}" has no path. Call explain() from Python.'
            )
    spark = start_session()
    sources = open_sources(spark, trained.job.model_copy(update={"sources": needed}))
    pairs, clusters = (read_table(spark, f"{folder}/{name}") for name in ("pairs", "clusters"))
    found = explain(trained, sources, left, right, pairs, clusters)
    print(json.dumps(asdict(found)) if arguments.json else explanation_lines(found))


def _split(job: Job, text: str) -> tuple[str, str]:
    """Both a source's name and an id may hold colons."""
    if ":" not in text:
        raise InputError(f'"{text}" should read like "{job.sources[0].name}:{text}".')
    names = (source.name for source in job.sources if text.startswith(f"{source.name}:"))
    name = max(names, key=len, default=text.partition(":")[0])
    source_number(job, name)
    return name, text[len(name) + 1 :]
