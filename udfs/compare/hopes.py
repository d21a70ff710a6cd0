"""Upper bounds on a pair's weight, in the form that the screen adds up.

A *hope* is two 16-bit sums in one uint32: a bound for each of two sets of match classes, offset so
that its top bit is set while the pair can still matter.
"""

from typing import NamedTuple

import numpy as np

EQUAL, NEAR, FAR = range(3)
HOPEFUL = np.uint32(0x80008000)


class Bounds(NamedTuple):
    """For each pass, and then for the pairs that no pass meets."""

    starts: np.ndarray  # (passes + 1, scopes) the hope before any field
    gains: np.ndarray  # (passes + 1, fields, RARITIES, 3) most that EQUAL, NEAR or FAR can add
    state_gains: np.ndarray  # (passes + 1, fields, most states) most that each state can add
    screens: np.ndarray  # (passes + 1, fields) how to tell NEAR from FAR

    @classmethod
    def none(cls, passes: int, scopes: int) -> "Bounds":
        """Every pair survives."""
        return cls(
            np.full((passes + 1, scopes), HOPEFUL),
            np.zeros((passes + 1, 0, 0, 3), np.uint32),
            np.zeros((passes + 1, 0, 0), np.uint32),
            np.zeros((passes + 1, 0), np.int8),
        )
