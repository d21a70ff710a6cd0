"""Bias and coverage on real linkage runs that are given too few fields to link well.

Each run is reused for many draws of x ~ N(0, 1) and y = 1 + 2x + N(0, 1).
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from linkage import Job, link
from linkage.regress import Regression, Variables
from linkage.regress.estimates import estimate
from linkage.regress.regression import between, candidate_rows
from linkage.sample import generate
from linkage.spark.session import start_session
from udfs.numeric import side_by_side, total
from udfs.regress.sums import HEADER, METHODS

SLOPE = 2.0
Y, RIVAL, X = HEADER.index("response"), HEADER.index("rival"), len(HEADER)


def linked_entities(spark: SparkSession, arguments: Namespace, seed: int) -> np.ndarray:
    """A run's candidate rows, with each record's entity number in the place of its variable."""
    sample = generate(arguments.scenario, arguments.records, seed)
    fields = {name: sample.job["fields"][name] for name in arguments.fields}
    passes = [key.split("+") for key in arguments.passes]
    decision = {"link_probability": arguments.threshold, "possible_probability": 0.01}
    settings = {"fields": fields, "blocking": {"passes": passes}, "decision": decision}
    job = Job.parse(sample.job | settings)
    frames = {name: spark.createDataFrame(t.to_pandas()) for name, t in sample.sources.items()}
    result = link(job, frames)
    truth = sample.truth.to_pandas()
    truth["entity"] = truth["entity_id"].factorize()[0]
    x, y = (
        Variables(name, spark.createDataFrame(part), "record_id", ["entity"])
        for name, part in truth.groupby("source")
    )
    edges = between(result.pairs, y.source, x.source)
    rows = candidate_rows(edges, y, x, np.zeros(2)).collect()["candidates"]
    result.release()
    return side_by_side(rows.columns)


def simulate(rng: np.random.Generator, entities: np.ndarray, draws: int) -> Iterator[Regression]:
    columns = entities[:, [Y, RIVAL, X]].astype(int)
    for _ in range(draws):
        x = rng.normal(size=columns.max() + 1)
        y = 1 + SLOPE * x + rng.normal(size=len(x))
        centre, rows = np.array([x.mean(), y.mean()]), entities.copy()
        rows[:, [Y, RIVAL]], rows[:, X] = (
            y[columns[:, :2]] - centre[1],
            x[columns[:, 2]] - centre[0],
        )
        batch = pa.record_batch(list(rows.T), [*HEADER, "x"])
        yield estimate(lambda kernel, batch=batch: total(kernel([batch])), ["x"], centre)  # type: ignore[misc]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", default="households")
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--fields", nargs="+", default=["given_name", "surname", "sex"])
    parser.add_argument("--passes", nargs="+", default=["given_name", "surname"], help="as a+b")
    parser.add_argument("--threshold", type=float, default=0.05, help="least probability of a link")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--draws", type=int, default=200)
    arguments = parser.parse_args()
    spark, rng = start_session(), np.random.default_rng(1)
    fits: list[Regression] = []
    for seed in range(1, arguments.runs + 1):
        entities = linked_entities(spark, arguments, seed)
        links = entities[entities[:, 0] == 1]
        fits += simulate(rng, entities, arguments.draws)
        false, expected = (links[:, Y] != links[:, X]).mean(), fits[-1].expected_false_links
        print(f"{len(links):,} links, {false:.1%} false, {expected / len(links):.1%} expected")
    for method in METHODS:
        estimates = [getattr(fit, method) for fit in fits]
        bias = np.mean([fit.coefficients[1] for fit in estimates]) - SLOPE
        low, high = np.transpose([fit.intervals()[1] for fit in estimates])
        covered, width = np.mean((low <= SLOPE) & (high >= SLOPE)), np.mean(high - low)
        print(f"{method}: bias {bias:+.3f}, coverage {covered:.1%}, width {width:.2f}")


if __name__ == "__main__":
    main()
