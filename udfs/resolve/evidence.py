"""The weight of evidence that two groups of records are one entity.

Each field is averaged over the cross pairs in which it is observed, so a group's records fill each
other's blanks and no field counts twice. One stray member cannot carry a merge.
"""

from typing import NamedTuple

import numpy as np

from udfs.compare.rules import Rules
from udfs.compare.states import fill_states
from udfs.compare.vocabulary import Vocabulary
from udfs.compare.weights import Weights, field_log, mixture_weight
from udfs.jit import hot, pasted

# A record may have been copied from any member, so its best match in a field counts for this much.
BENEFIT_OF_DOUBT = 0.5
# Several records on each side do not all make the same slip, so their disagreement counts again.
MOST_WITNESSES = 3.0


class Judge(NamedTuple):
    vocabulary: Vocabulary
    rules: Rules
    weights: Weights
    # Scratch space.
    states: np.ndarray  # (1, fields)
    sums: np.ndarray  # (classes, fields) of log2 P(class) / P(chance)
    bests: np.ndarray  # likewise
    observed: np.ndarray  # (fields,)
    logs: np.ndarray  # (classes,)


def make_judge(vocabulary: Vocabulary, rules: Rules, weights: Weights) -> Judge:
    classes, fields = weights.starts.shape
    scratch = *np.empty((2, classes, fields)), np.empty(fields), np.empty(classes)
    return Judge(vocabulary, rules, weights, np.empty((1, fields), np.uint16), *scratch)


@hot
def group_weight(judge: Judge, scope: int, these: np.ndarray, those: np.ndarray) -> float:
    """For one record on each side, this is the pair's weight."""
    _tally(judge, these, those)
    fewer = min(len(these), len(those))
    for cls in range(len(judge.logs)):
        judge.logs[cls] = 0
        for field in range(len(judge.observed)):
            if judge.observed[field]:
                mean = judge.sums[cls, field] / judge.observed[field]
                log = mean + BENEFIT_OF_DOUBT / fewer * (judge.bests[cls, field] - mean)
                if log < 0 and cls < judge.weights.match_classes:
                    log *= min(fewer, np.sqrt(judge.observed[field]), MOST_WITNESSES)
                judge.logs[cls] += log
    return mixture_weight(judge.weights, scope, judge.logs)


@pasted
def _tally(judge: Judge, these: np.ndarray, those: np.ndarray) -> None:
    (classes, fields), states = judge.sums.shape, judge.states[0]
    for field in range(fields):
        judge.observed[field] = 0
        for cls in range(classes):
            judge.sums[cls, field], judge.bests[cls, field] = 0, -np.inf
    for i in range(len(these)):
        for j in range(len(those)):
            if these[i] == those[j]:
                continue  # a record is being weighed against its own cluster
            fill_states(
                judge.vocabulary, judge.rules, these[i : i + 1], those[j : j + 1], judge.states
            )
            for field in range(fields):
                if states[field] != judge.rules.fields[field]["missing"]:
                    judge.observed[field] += 1
                    chance = field_log(judge.weights, classes - 1, field, states)
                    for cls in range(classes):
                        log = field_log(judge.weights, cls, field, states) - chance
                        judge.sums[cls, field] += log
                        judge.bests[cls, field] = max(judge.bests[cls, field], log)
