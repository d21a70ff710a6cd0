"""`linkage evaluate`: measure a run against the truth."""

import json
from argparse import ArgumentParser, Namespace

from pyspark.sql import DataFrame, SparkSession

from linkage.errors import InputError
from linkage.evaluate import Confusion, evaluate
from linkage.publish import read_text, write_text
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
    parser.add_argument(
        "--report",
        metavar="PAGE.html",
        help="also write the run's report, with precision and recall curves",
    )


def run(arguments: Namespace) -> None:
    spark = start_session()
    folder = arguments.run.rstrip("/")
    paths = (f"{folder}/clusters", arguments.truth)
    clusters, truth = (read_table(spark, path) for path in paths)
    confusion = evaluate(clusters, truth, names=paths)
    if arguments.report:
        write_text(spark, arguments.report, _page(spark, folder, truth, confusion))
    figures = confusion.as_dict()
    if arguments.json:
        print(json.dumps(figures))
        return
    for name, value in figures.items():
        print(f"{name.replace('_', ' ').capitalize():<20}{_format(value):>20}")


def _page(spark: SparkSession, folder: str, truth: DataFrame, confusion: Confusion) -> str:
    # These take a second to import, which a plain evaluation should not wait for.
    from linkage.estimate.stored import Trained
    from linkage.report.curves import against_truth
    from linkage.report.page import render

    model, summary = (f"{folder}/{name}.json" for name in ("model", "summary"))
    trained = Trained.from_json(read_text(spark, model), model)
    found = against_truth(trained, read_table(spark, f"{folder}/pairs"), truth, confusion)
    try:
        return render(json.loads(read_text(spark, summary)) | {"truth": found})
    except json.JSONDecodeError as error:
        raise InputError(f"{summary} is not JSON: {error}.") from None


def _format(value: float | None) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.2e}" if 0 < value < 1e-4 else f"{value:.6f}"
