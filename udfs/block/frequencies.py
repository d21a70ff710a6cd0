"""How common each value is, in steps of a factor of two."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

RARITIES = 16


def magnitude(counts: np.ndarray) -> np.ndarray:
    """0 for counts of 1 and 2 (a value that only one pair shares), 1 for 3-4, 2 for 5-8, ..."""
    return np.frexp(np.maximum(counts - 1, 1))[1].astype(np.int64) - 1


@dataclass(frozen=True)
class Frequencies:
    """The magnitudes of a column's commoner values or words, by hash. The rest are at `floor`."""

    hashes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    magnitudes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    floor: int = 0

    def magnitude_of(self, hashes: np.ndarray) -> np.ndarray:
        found = pc.index_in(hashes, value_set=pa.array(self.hashes)).fill_null(len(self.hashes))
        return np.append(self.magnitudes, np.uint8(self.floor))[found.to_numpy()]

    def rarity_of(self, hashes: np.ndarray) -> np.ndarray:
        """From 0, the rarest, to at most RARITIES - 1."""
        return np.minimum(self.magnitude_of(hashes) - np.uint8(self.floor), RARITIES - 1)
