"""From sums to coefficients and standard errors. Knows nothing of Spark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from linkage.errors import InputError
from udfs.regress.sums import METHODS, products, scores

INTERCEPT = "(intercept)"


class RepeatedKey(InputError):
    """Two records or two pairs share a key."""


@dataclass(frozen=True)
class Estimate:
    """One method's result. The intercept comes first."""

    coefficients: np.ndarray
    covariance: np.ndarray
    degrees_of_freedom: int

    @property
    def standard_errors(self) -> np.ndarray:
        return np.sqrt(np.maximum(np.diag(self.covariance), 0))

    def intervals(self, level: float = 0.95) -> np.ndarray:
        """(terms, 2): lower and upper confidence limits."""
        reach = stats.t.ppf((1 + level) / 2, self.degrees_of_freedom) * self.standard_errors
        return np.column_stack([self.coefficients - reach, self.coefficients + reach])


@dataclass(frozen=True)
class Regression:
    """Three estimates of one linear model. `lahiri_larsen` is the one to report."""

    terms: tuple[str, ...]
    links: int
    expected_false_links: float
    residual_variance: float  # of the model itself, without what false links add
    naive: Estimate
    scheuren_winkler: Estimate
    lahiri_larsen: Estimate

    def rows(self) -> list[dict[str, Any]]:
        """A row for each method and term."""
        names = ["method", "term", "estimate", "standard_error", "lower_95", "upper_95"]
        rows = []
        for method in METHODS:
            fit = getattr(self, method)
            table = np.column_stack([fit.coefficients, fit.standard_errors, fit.intervals()])
            for term, figures in zip(self.terms, table.tolist(), strict=True):
                rows.append(dict(zip(names, [method, term, *figures], strict=True)))
        return rows


def estimate(
    sweep: Callable[[Any], dict[str, np.ndarray]],
    predictors: Sequence[str],
    centre: np.ndarray,
    clustered: bool = False,
) -> Regression:
    """`sweep` adds up a kernel's sums. `centre` has the predictors' means, then the response's."""
    width, sums = len(predictors) + 1, sweep(products)
    repeated, expected_true = sums.get("counts", (0, 0))
    if repeated:
        raise RepeatedKey("An id or a pair occurs twice. Each source needs one row for each id.")
    links = round(sums["naive"][0]) if sums else 0
    if links <= width:
        raise InputError(f"{links} links have every variable; more than {width} are needed.")
    tables = {method: sums[method].reshape(width + 1, -1) for method in METHODS}
    grams = {method: table[:-1, :-1] for method, table in tables.items()}
    breads = {method: _invert(gram, predictors, centre) for method, gram in grams.items()}
    betas = {method: breads[method] @ tables[method][:-1, -1] for method in METHODS}
    residual = {
        method: max(table[-1, -1] - betas[method] @ table[:-1, -1], 0) / (links - width)
        for method, table in tables.items()
    }

    slopes = betas["lahiri_larsen"][1:]
    spread = slopes @ grams["naive"][1:, 1:] @ slopes / links
    totals = sweep(partial(scores, betas, spread, clustered))
    middles = {name: totals[name].reshape(width, -1) for name in (*METHODS, "doubt")}
    variance = max(residual["lahiri_larsen"] - middles["doubt"][0, 0] / links, 0)
    if clustered:
        meats, freedom = _clustered(middles)
    else:
        freedom = links - width
        meats = {
            "naive": residual["naive"] * grams["naive"],
            "scheuren_winkler": middles["scheuren_winkler"] * links / freedom,
            "lahiri_larsen": variance * grams["lahiri_larsen"] + middles["doubt"],
        }
    covariances = {method: breads[method] @ meats[method] @ breads[method] for method in METHODS}
    shift = _recalibration(totals["at_stake"], breads["lahiri_larsen"], residual["lahiri_larsen"])
    covariances["lahiri_larsen"] += np.outer(shift, shift)
    fits = [_uncentred(betas[method], covariances[method], centre, freedom) for method in METHODS]
    return Regression((INTERCEPT, *predictors), links, links - expected_true, variance, *fits)


def _recalibration(products: np.ndarray, bread: np.ndarray, variance: float) -> np.ndarray:
    """How far the coefficients move if the data may rescale each link's chance of being false.

    If the probabilities are right, doubtful and sure links give the same slopes. So fit one more
    term, that chance times the fitted value; `products` are its own with [design, itself,
    residual]. Its coefficient has a standard normal prior, for when all links are equally sure.
    """
    overlap, (square, with_residual) = products[:-2], products[-2:]
    precision = max(square - overlap @ bread @ overlap, 1e-9 * square) + variance
    return bread @ overlap * (with_residual / precision if precision else 0)


def _clustered(totals: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], int]:
    clusters = int(totals["naive"].any(axis=0).sum())
    if clusters < 2:
        raise InputError("Clustered standard errors need at least two clusters.")
    factor = clusters / (clusters - 1)
    return {method: factor * totals[method] @ totals[method].T for method in METHODS}, clusters - 1


def _invert(gram: np.ndarray, predictors: Sequence[str], centre: np.ndarray) -> np.ndarray:
    """Scaled first, so that a predictor's units do not decide whether the design is singular."""
    size = np.sqrt(np.diag(gram))
    size[1:][size[1:] <= 1e-12 * size[0] * np.abs(centre[:-1])] = np.inf  # only rounding is left
    values, vectors = np.linalg.eigh(gram / np.outer(size, size))
    if values[0] < 1e-11:
        involved = np.abs(vectors[1:, values < 1e-11]).max(axis=1) > 1e-4
        names = [f'"{name}"' for name in np.array(predictors)[involved]]
        cause = "is constant" if len(names) == 1 else "are constant or collinear"
        raise InputError(f"The design is singular: among the links, {', '.join(names)} {cause}.")
    return (vectors / values) @ vectors.T / np.outer(size, size)


def _uncentred(
    beta: np.ndarray, covariance: np.ndarray, centre: np.ndarray, freedom: int
) -> Estimate:
    shift = np.eye(len(beta))
    shift[0, 1:] = -centre[:-1]
    coefficients = shift @ beta
    coefficients[0] += centre[-1]
    return Estimate(coefficients, shift @ covariance @ shift.T, freedom)
