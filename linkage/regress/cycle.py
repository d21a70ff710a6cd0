"""Scheuren and Winkler's cycle: link, regress, edit, and link again with the prediction's help."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.job import Job
from linkage.pipeline import Linkage, link
from linkage.regress.estimates import Regression
from linkage.regress.regression import CANDIDATES, Variables, between, regress

ROUNDS = 5
FIELD = "predicted_response"
LEVELS = [f"difference <= {deviations}" for deviations in (0.5, 1, 2, 3)]
OUTLYING = 3  # robust standard deviations
SETTLED = 0.001  # share of links that may still change
MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Round:
    """One linkage, its regression, and how many links it made or dropped."""

    linkage: Linkage
    regression: Regression
    changed_links: int


def relink(
    job: Job,
    frames: Mapping[str, DataFrame],
    response: Variables,
    predictors: Variables,
    *,
    rounds: int = ROUNDS,
    candidates: int = CANDIDATES,
    cluster: str | None = None,
) -> Iterator[Round]:
    """Yield the plain linkage and then up to `rounds` relinkages, until the links settle.

    Release each round's `linkage` when done with it, but not before the next has been yielded.
    Later rounds choose links that suit the model, so the first round's estimate is the safe one.
    """
    if rounds < 1:
        raise InputError(f"The number of rounds must be 1 or more, not {rounds}.")
    if FIELD in job.fields or any(FIELD in frame.columns for frame in frames.values()):
        raise InputError(f'Relinking needs the name "{FIELD}". Rename that field or column.')
    settings = job.model_dump(by_alias=True)
    settings["fields"][FIELD] = {"type": "number", "levels": LEVELS}
    analytic = Job.parse(settings)

    def assess(linkage: Linkage, before: Linkage | None) -> Round:
        fit = regress(linkage.pairs, response, predictors, candidates=candidates, cluster=cluster)
        changed = _links(linkage, response, predictors)
        if before is not None:
            earlier = _links(before, response, predictors)
            changed = changed.exceptAll(earlier).union(earlier.exceptAll(changed))
        return Round(linkage, fit, changed.count())

    latest = assess(link(job, frames), None)
    yield latest
    for _ in range(rounds):
        edited, deviation = _without_outliers(latest, response, predictors)
        fit = regress(latest.linkage.pairs, edited, predictors, candidates=candidates)
        values = {
            response.source: (response, response.numbers()[0] / deviation),
            predictors.source: (predictors, _prediction(fit, predictors) / deviation),
        }
        extended = {name: _with_field(frame, job, name, values) for name, frame in frames.items()}
        latest = assess(link(analytic, extended), latest.linkage)
        yield latest
        if latest.changed_links <= SETTLED * latest.regression.links:
            return


def _links(linkage: Linkage, response: Variables, predictors: Variables) -> DataFrame:
    edges = between(linkage.pairs, response.source, predictors.source)
    return edges.where("is_link").select("y_id", "x_id")


def _prediction(fit: Regression, predictors: Variables) -> Column:
    intercept, *slopes = fit.lahiri_larsen.coefficients.tolist()
    terms = zip(slopes, predictors.numbers(), strict=True)
    return sum((slope * value for slope, value in terms), F.lit(intercept))


def _without_outliers(
    latest: Round, response: Variables, predictors: Variables
) -> tuple[Variables, float]:
    """The response with outliers replaced by predictions, and the residuals' robust deviation."""
    prediction = _prediction(latest.regression, predictors).alias("prediction")
    x = predictors.frame.select(predictors.text(predictors.id).alias("x_id"), prediction)
    y = response.frame.select(
        response.text(response.id).alias("y_id"), response.numbers()[0].alias("value")
    )
    linked = _links(latest.linkage, response, predictors).join(x, "x_id", "inner")
    rows = y.join(linked.groupBy("y_id").agg(F.avg("prediction").alias("fit")), "y_id", "left")
    residual = F.abs(F.col("value") - F.col("fit"))
    # Spark's approximate median depends on the partitions; that of three-digit figures does not.
    coarse = F.format_string("%.2e", residual).cast("double")
    ((median,),) = rows.where(residual.isNotNull()).agg(F.median(coarse)).collect()
    if not median:
        raise InputError("The predictors give the response exactly. Link on it as a field.")
    deviation = MAD_TO_DEVIATION * median
    value = F.when(residual > OUTLYING * deviation, F.col("fit")).otherwise(F.col("value"))
    frame = rows.select("y_id", value.alias("value"))
    return replace(response, frame=frame, id="y_id", columns=["value"]), deviation


def _with_field(
    frame: DataFrame, job: Job, name: str, values: dict[str, tuple[Variables, Column]]
) -> DataFrame:
    """A source with the response or its prediction, in deviations; empty in any third source."""
    if name not in values:
        return frame.withColumn(FIELD, F.lit(None).cast("double"))
    variables, value = values[name]
    (id,) = (source.id for source in job.sources if source.name == name)
    key = replace(variables, frame=frame).text(id)
    extra = F.struct(variables.text(variables.id).alias("id"), F.round(value, 3).alias("value"))
    joined = frame.join(
        variables.frame.select(extra.alias(FIELD)), key == F.col(FIELD)["id"], "left"
    )
    return joined.withColumn(FIELD, F.col(FIELD)["value"])
