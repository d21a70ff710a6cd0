"""`linkage mask`: add noise to numeric columns, for release."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

import numpy as np

from linkage.disclosure.masking import NOISE, Masking, check_unmasked, mask, recover
from linkage.disclosure.moments import Moments, Subdomain
from linkage.errors import InputError
from linkage.publish import publish, read_text, write_text
from linkage.read import find_column, read_errors, read_table
from linkage.spark.batches import unmeasured_batches
from linkage.spark.session import start_session

SHORTEST_SECRET = 16


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="Parquet or CSV")
    add("--columns", nargs="+", required=True, metavar="COLUMN", help="the numbers to mask")
    add("--keep", nargs="+", default=[], metavar="COLUMN", help="to release as they are")
    add("--output", required=True, metavar="DIR", help="for records/, masking.json, moments.json")
    add("--noise", type=float, default=NOISE, metavar="C", help="share of variance (default 1/6)")
    add("--rescale", action="store_true", help="shrink back to the original covariance")
    add("--by", nargs="+", default=[], metavar="COLUMN", help="subdomains to keep and summarise")
    add("--secret-file", metavar="FILE", help="repeat a release; by default the noise is fresh")


def run(arguments: Namespace) -> None:
    masking, where = Masking(arguments.columns, arguments.noise, arguments.rescale), arguments.data
    secret = _read_secret(arguments.secret_file) if arguments.secret_file else None
    spark = start_session()
    frame = read_table(spark, arguments.data)
    check_unmasked(frame, masking, [*arguments.keep, *arguments.by], where)
    named = [*arguments.columns, *arguments.keep, *arguments.by]
    released = {find_column(frame, name, "--columns", where) for name in named}
    frame = frame.drop(*(name for name in frame.columns if name not in released))
    with (
        read_errors(),
        unmeasured_batches(spark),
        publish(spark, arguments.output, ["records", "masking.json", "moments.json"]) as staging,
    ):
        mask(frame, masking, secret=secret, where=where).write.parquet(f"{staging}/records")
        recovered = recover(spark.read.parquet(f"{staging}/records"), masking, arguments.by, where)
        rows = [_row(arguments.by, subdomain, moments) for subdomain, moments in recovered.items()]
        write_text(spark, f"{staging}/masking.json", json.dumps(asdict(masking), indent=2))
        write_text(spark, f"{staging}/moments.json", json.dumps(rows, indent=2))
    print(f"Wrote {arguments.output}/records with noise in {', '.join(masking.columns)}.")


def _read_secret(path: str) -> str:
    secret = read_text(None, path).strip()
    if len(secret) < SHORTEST_SECRET:
        raise InputError(f"{path} must hold at least {SHORTEST_SECRET} random characters.")
    return secret


def _row(by: list[str], subdomain: Subdomain, moments: Moments) -> dict[str, Any]:
    return {
        "subdomain": dict(zip(by, subdomain, strict=False)),
        "records": moments.count,
        "mean": moments.mean.tolist(),
        "covariance": None if np.isnan(moments.covariance).any() else moments.covariance.tolist(),
    }
