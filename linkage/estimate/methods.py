"""From a job's choice of method to a fitted model."""

from dataclasses import dataclass, replace

import numpy as np

from linkage.errors import InputError
from linkage.estimate.chance import Parents
from linkage.estimate.closed_form import solve_three_fields
from linkage.estimate.evidence import Evidence, Patterns
from linkage.estimate.fitting import Convergence, FitOptions, Fitter
from linkage.estimate.mixture import Mixture, PairClass, normalised, posterior
from linkage.estimate.model import Model
from linkage.estimate.rough import has_large_groups
from linkage.estimate.supervision import with_labels
from linkage.estimate.unblocked import lost_matches
from linkage.job.schema import Job
from udfs.compare.levels import Comparison, Group
from udfs.compare.vocabulary import Fields


@dataclass(frozen=True)
class Estimate:
    model: Model
    convergence: Convergence | None  # None: there was nothing to fit
    unblocked: np.ndarray  # (scopes,) matches that no pass finds
    match_shares: np.ndarray  # (patterns,) the probability that each is a match
    mixture: Mixture | None = None  # the model before it was rounded
    sharing: float = 1.0  # as in Evidence


def estimate(
    job: Job, evidence: Evidence, fields: Fields, labelled: Patterns | None = None
) -> Estimate:
    if not evidence.active or not evidence.patterns.blocked.any():
        return Estimate(
            silent_model(fields, evidence.pairs),
            None,
            0 * evidence.pairs,
            0 * evidence.patterns.counts,
        )
    settings = _settings(job, evidence)
    evidence = replace(evidence, large_groups=has_large_groups(evidence))
    evidence = replace(evidence, sharing=Fitter(evidence, settings).sharing())
    taught = evidence if labelled is None else with_labels(evidence, labelled, job.review.weight)
    mixture, convergence = Fitter(taught, settings).fit()
    shares = posterior(mixture.log_intensities(evidence.patterns))[0][mixture.is_match].sum(axis=0)
    unblocked = lost_matches(evidence, mixture, shares)
    model = Model.of(fields, mixture)
    return Estimate(model, convergence, unblocked, shares, mixture, evidence.sharing)


def silent_model(fields: Fields, pairs: np.ndarray) -> Model:
    """Gives every pair a weight of zero, and expects no matches."""
    classes = (PairClass("match", True, ()), PairClass("chance", False, ()))
    return Model.of(fields, Mixture((), classes, np.column_stack([0 * pairs, pairs + 1])))


def _settings(job: Job, evidence: Evidence) -> FitOptions:
    comparisons, given = evidence.comparisons, list(job.fields.values())
    m, u = (
        {
            n: _outcomes(comparisons[n], getattr(f, name))
            for n, f in enumerate(given)
            if getattr(f, name)
        }
        for name in "mu"
    )
    if job.model.method == "closed_form":
        solved_m, solved_u = _closed_form(evidence)
        m, u = solved_m | m, solved_u | u
    # Weights that are given are to be used as given.
    plain = job.model.method != "classes" or bool(m or u)
    frequencies = (
        job.model.frequencies if "frequencies" in job.model.model_fields_set else not plain
    )
    return FitOptions(
        not plain, frequencies, _declared(job, evidence), m, u, job.model.max_iterations
    )


def _outcomes(comparison: Comparison, shares: float | tuple[float, ...]) -> np.ndarray:
    levels = np.append(shares, 1 - np.sum(shares))
    return normalised(np.repeat(levels, comparison.variants))


def _closed_form(evidence: Evidence) -> tuple[dict[int, np.ndarray], dict[int, np.ndarray]]:
    groups = evidence.patterns.groups
    complete = (groups != Group.MISSING).all(axis=0)
    try:
        _, m, u = solve_three_fields(
            (groups == Group.EXACT).T[complete], evidence.patterns.counts[complete]
        )
    except ValueError as error:
        raise InputError(f'model.method = "closed_form" does not fit this data: {error}.') from None

    def binary(field: int, agreement: float) -> np.ndarray:
        others = len(evidence.comparisons[field].levels)
        return _outcomes(
            evidence.comparisons[field], (agreement, *[(1 - agreement) / (others + 1)] * others)
        )

    return {f: binary(f, m[f]) for f in range(3)}, {f: binary(f, u[f]) for f in range(3)}


def _declared(job: Job, evidence: Evidence) -> Parents:
    """In each declared set, a field depends on all the more telling ones."""
    names, parents = list(job.fields), Parents()
    for together in job.model.interactions:
        fields = [field for field in evidence.active if names[field] in together]
        for position, field in list(enumerate(fields))[1:]:
            parents[field] = tuple(dict.fromkeys((*parents.get(field, ()), *fields[:position])))
            if len(parents[field]) > 2:
                raise InputError(
                    f'model.interactions: "{names[field]}" would depend on more than two fields.'
                )
    return parents
