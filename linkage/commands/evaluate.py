"""`linkage evaluate`: measure a run against the truth."""

import json
from argparse import ArgumentParser, Namespace

from linkage.evaluate import evaluate
from linkage.read import read_table
from linkage.spark.session import start_session


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the output folder of `linkage run`")
    parser.add_argument(
        "--truth",
        metavar="FILE",
        required=True,
        help="Parquet or CSV with the columns source, record_id and entity_id",
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON")


def run(arguments: Namespace) -> None:
    spark = start_session()
    paths = (f"{arguments.run.rstrip('/')}/clusters", arguments.truth)
    clusters, truth = (read_table(spark, path) for path in paths)
    figures = evaluate(clusters, truth, names=paths).as_dict()
    if arguments.json:
        print(json.dumps(figures))
        return
    for name, value in figures.items():
        print(f"{name.replace('_', ' ').capitalize():<20}{_format(value):>20}")


def _format(value: float | None) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.2e}" if 0 < value < 1e-4 else f"{value:.6f}"
