"""From a pair's states to its weight, under a mixture of classes."""

from typing import NamedTuple

import numpy as np

from udfs.compare.levels import GROUPS
from udfs.jit import compiled, inlined


class Weights(NamedTuple):
    """A model as arrays. The match classes come first and the chance class last."""

    logs: np.ndarray  # every table of log2 P(state | parents' groups), end to end
    starts: np.ndarray  # (classes, fields) of each table in `logs`
    parents: np.ndarray  # (classes, fields, 2) field numbers, or -1
    groups: np.ndarray  # (fields, most states) the group of each state
    widths: np.ndarray  # (fields,) states in a table's row
    shares: np.ndarray  # (scopes, classes) log2 share of the matches, or of the non-matches
    match_classes: int


@inlined
def field_log(weights: Weights, cls: int, field: int, states: np.ndarray) -> float:
    """log2 P(the field's state | its parents, the class)."""
    row = 0
    for slot in range(2):
        parent = weights.parents[cls, field, slot]
        if parent >= 0:
            row = row * GROUPS + weights.groups[parent, states[parent]]
    return weights.logs[weights.starts[cls, field] + row * weights.widths[field] + states[field]]


@inlined
def mixture_weight(weights: Weights, scope: int, logs: np.ndarray) -> float:
    """log2 m/u, from each class's log2 likelihood."""
    shares, split = weights.shares[scope], weights.match_classes
    return _log_sum(logs[:split], shares[:split]) - _log_sum(logs[split:], shares[split:])


@inlined
def _log_sum(logs: np.ndarray, shares: np.ndarray) -> float:
    top, total = -np.inf, 0.0
    for cls in range(len(logs)):
        top = max(top, logs[cls] + shares[cls])
    for cls in range(len(logs)):
        total += np.exp2(logs[cls] + shares[cls] - top)
    return top + np.log2(total)


def weigh(weights: Weights, states: np.ndarray, scopes: np.ndarray) -> np.ndarray:
    """Each pair's weight."""
    return weigh_above(weights, states, scopes, np.full(len(weights.shares), -np.inf))


@compiled
def weigh_above(
    weights: Weights, states: np.ndarray, scopes: np.ndarray, floors: np.ndarray
) -> np.ndarray:
    """Each pair's weight, or minus infinity where it is sure to be below its scope's floor."""
    result, logs = np.full(len(states), -np.inf), np.empty(len(weights.starts))
    chance, spread = len(logs) - 1, np.log2(weights.match_classes)
    for pair in range(len(states)):
        shares, best = weights.shares[scopes[pair]], -np.inf
        # Chance and the match classes go first: most pairs need no others.
        for turn in range(len(logs)):
            cls, total = (turn + chance) % len(logs), 0.0
            for field in range(states.shape[1]):
                total += field_log(weights, cls, field, states[pair])
            logs[cls] = total
            if cls < weights.match_classes:
                best = max(best, total + shares[cls])
            most = best + spread - logs[chance] - shares[chance]
            if turn == weights.match_classes and most < floors[scopes[pair]]:
                break
        else:
            result[pair] = mixture_weight(weights, scopes[pair], logs)
    return result
