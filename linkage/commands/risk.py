"""`linkage risk`: try to re-identify the records that `linkage mask` wrote."""

import json
from argparse import ArgumentParser, Namespace

from pydantic import TypeAdapter, ValidationError

from linkage.disclosure import Masking, risk
from linkage.errors import InputError
from linkage.publish import publish, read_text, write_text
from linkage.read import read_errors, read_table
from linkage.spark.session import start_session


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("original", metavar="ORIGINAL", help="the true values that an intruder might hold")
    add("masked", metavar="MASKED", help="the output folder of linkage mask")
    add("--id", required=True, metavar="COLUMN", help="in both; used only to mark the answers")
    add("--output", required=True, metavar="DIR", help="for at_risk/ and risk.json")
    add("--known", nargs="+", default=[], metavar="COLUMN", help="masked columns (default all)")
    add("--by", nargs="+", default=[], metavar="COLUMN", help="unmasked columns, also known")


def run(arguments: Namespace) -> None:
    spark = start_session()
    path = f"{arguments.masked}/masking.json"
    try:
        masking = TypeAdapter(Masking).validate_json(read_text(spark, path))
    except ValidationError:
        raise InputError(f"{path} is not as linkage mask wrote it.") from None
    original = read_table(spark, arguments.original)
    masked = read_table(spark, f"{arguments.masked}/records")
    with read_errors(), publish(spark, arguments.output, ["at_risk", "risk.json"]) as staging:
        found = risk(
            original, masked, masking, arguments.id, known=arguments.known, by=arguments.by
        )
        try:
            found.records.write.parquet(f"{staging}/at_risk")
        finally:
            found.release()
        write_text(spark, f"{staging}/risk.json", json.dumps(found.summary, indent=2))
    figures = "{records:>12,} {best_candidate:>15,} {one_to_one:>12,}"
    print(f"{'probability':11} {'records':>12} {'best candidate':>15} {'one to one':>12}")
    for row in found.summary["by_match_probability"]:
        print(f"{row['from']:.1f} to {row['to']:.1f} ", figures.format(**row))
    print(f"{'all':11}", figures.format(**found.summary))
