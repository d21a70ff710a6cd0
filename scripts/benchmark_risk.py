"""Re-identification by the number of known variables and the size of the file."""

import numpy as np

from linkage.disclosure.masking import NOISE
from udfs.disclosure.intruder import Intruder

FILES = 100


def shares(rng: np.random.Generator, records: int, known: int) -> list[float]:
    true = rng.normal(size=(records, known))
    masked = true + rng.normal(0, NOISE**0.5, true.shape)
    intruder = Intruder(masked.mean(axis=0), np.cov(masked.T) / (1 + NOISE), NOISE, shrink=1)
    probability, best, assigned = intruder.link(true, masked, np.arange(records))
    return [(probability >= 0.9).mean(), best.mean(), assigned.mean()]


def main() -> None:
    rng = np.random.default_rng(1)
    print("| Records | Known variables | Probability 0.9 or more | Best candidate | One to one |")
    print("|---|---|---|---|---|")
    for records, known in [(150, 4), (150, 6), (150, 8), (1_500, 6)]:
        means = np.mean([shares(rng, records, known) for _ in range(FILES)], axis=0)
        print(f"| {records:,} | {known} |", *(f"{share:.0%} |" for share in means))


if __name__ == "__main__":
    main()
