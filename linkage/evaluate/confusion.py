"""The four counts of pairs, and the rates that follow from them."""

from dataclasses import asdict, dataclass

RATES = ("precision", "recall", "specificity", "f1", "false_positive_rate", "false_negative_rate")


@dataclass(frozen=True)
class Confusion:
    """Pairs by decision and by truth. A rate is None when it has no denominator."""

    true_links: int
    false_links: int
    missed_links: int
    true_non_links: int

    @property
    def precision(self) -> float | None:
        return _share(self.true_links, self.false_links)

    @property
    def recall(self) -> float | None:
        return _share(self.true_links, self.missed_links)

    @property
    def specificity(self) -> float | None:
        return _share(self.true_non_links, self.false_links)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.true_links, self.false_links + self.missed_links)

    @property
    def false_positive_rate(self) -> float | None:
        """The share of non-matches that were linked: Fellegi and Sunter's mu."""
        return _share(self.false_links, self.true_non_links)

    @property
    def false_negative_rate(self) -> float | None:
        """The share of matches that were not linked."""
        return _share(self.missed_links, self.true_links)

    def as_dict(self) -> dict[str, int | float | None]:
        return asdict(self) | {name: getattr(self, name) for name in RATES}


def _share(part: int, rest: int) -> float | None:
    return part / (part + rest) if part + rest else None
