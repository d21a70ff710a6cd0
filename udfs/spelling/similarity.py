"""StringSim (Tissot, Peschl and Del Fabro 2014), reconstructed from its published scores."""

import math

import numpy as np
from numpy.typing import NDArray

from udfs.jit import hot, inlined

CodePoints = NDArray[np.uint32]

BREAK_COST = 0.975
LENGTH_COST = 0.005


@inlined
def _longest_piece(a: CodePoints, start: int, b: CodePoints) -> tuple[int, int]:
    """The length of the longest piece of `a` at `start` that `b` holds, and its first place."""
    longest, place = 0, 0
    for j in range(len(b)):
        length, room = 0, min(len(a) - start, len(b) - j)
        if room <= longest:
            break
        while length < room and a[start + length] == b[j + length]:
            length += 1
        if length > longest:
            longest, place = length, j
    return longest, place


@inlined
def _share_found(a: CodePoints, b: CodePoints) -> float:
    """The share of `a` found in `b`, discounted for each break and each piece out of order."""
    found, start, previous, discount = 0, 0, -1, 1.0
    while start < len(a):
        length, place = _longest_piece(a, start, b)
        if length:
            if found:
                discount *= BREAK_COST
            if place < previous:
                discount *= BREAK_COST
            found += length
            previous = place
        start += max(length, 1)
    return found / len(a) * discount


@hot
def string_sim(a: CodePoints, b: CodePoints) -> float:
    """Symmetric similarity in [0, 1] of two lower-case strings. Equal strings give 1."""
    if len(a) == 0 or len(b) == 0:
        return 1.0 if len(a) == len(b) else 0.0
    base = math.floor(50 * (_share_found(a, b) + _share_found(b, a)) + 1e-9) / 100
    gap = abs(len(a) - len(b))
    if gap == 0:
        return base
    return base * (1 + LENGTH_COST * gap) ** (-gap * math.log(gap + 1) / 2)


def code_points(text: str) -> CodePoints:
    """A string as the kernels take it."""
    return np.frombuffer(text.encode("utf-32-le"), np.uint32).copy()


def string_similarity(a: str, b: str) -> float:
    """StringSim of two strings, whatever their case.

    >>> round(string_similarity("ab", "ABAB"), 3)
    0.969
    """
    return string_sim(code_points(a.lower()), code_points(b.lower()))
