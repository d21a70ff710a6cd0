"""The weight of evidence that two groups of records are one entity.

Each field is averaged over the cross pairs in which it is observed, so a group's records fill each
other's blanks and no field counts twice. One stray member cannot carry a merge.
"""

from typing import NamedTuple

import numpy as np

from udfs.compare.states import Rules, fill_states
from udfs.compare.vocabulary import Vocabulary
from udfs.compare.weights import Weights, field_log, mixture_weight
from udfs.jit import hot


class Judge(NamedTuple):
    vocabulary: Vocabulary
    rules: Rules
    weights: Weights
    # Scratch space.
    states: np.ndarray  # (1, fields)
    sums: np.ndarray  # (classes, fields)
    observed: np.ndarray  # (fields,)
    logs: np.ndarray  # (classes,)


def make_judge(vocabulary: Vocabulary, rules: Rules, weights: Weights) -> Judge:
    classes, fields = weights.starts.shape
    scratch = np.empty((classes, fields)), np.empty(fields), np.empty(classes)
    return Judge(vocabulary, rules, weights, np.empty((1, fields), np.uint16), *scratch)


@hot
def group_weight(judge: Judge, scope: int, these: np.ndarray, those: np.ndarray) -> float:
    """For one record on each side, this is the pair's weight."""
    classes, fields = judge.sums.shape
    for field in range(fields):
        judge.observed[field] = 0
        for cls in range(classes):
            judge.sums[cls, field] = 0
    states = judge.states[0]
    for i in range(len(these)):
        for j in range(len(those)):
            if these[i] == those[j]:
                continue  # a record is being weighed against its own cluster
            fill_states(
                judge.vocabulary, judge.rules, these[i : i + 1], those[j : j + 1], judge.states
            )
            for field in range(fields):
                judge.observed[field] += states[field] != judge.rules.fields[field]["missing"]
                for cls in range(classes):
                    judge.sums[cls, field] += field_log(judge.weights, cls, field, states)
    for cls in range(classes):
        judge.logs[cls] = 0
        for field in range(fields):
            judge.logs[cls] += judge.sums[cls, field] / max(judge.observed[field], 1)
    return mixture_weight(judge.weights, scope, judge.logs)
