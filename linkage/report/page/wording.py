"""Figures as a reader would say them."""

import math
from collections.abc import Mapping
from typing import Any

Summary = dict[str, Any]  # as in summary.json
POOLED = "(other values)"  # the subgroups that are not named


def count(number: float) -> str:
    return f"{number:,.0f}"


def counted(number: float, one: str, many: str = "") -> str:
    """
    >>> counted(1, "link"), counted(1200, "match", "matches")
    ('1 link', '1,200 matches')
    """
    return f"{count(number)} {one if round(number) == 1 else many or one + 's'}"


def rough(number: float) -> str:
    """An estimate, to three digits at most.

    >>> rough(12345.6), rough(7.4)
    ('12,300', '7')
    """
    return count(round(number, 2 - int(math.log10(number))) if number >= 1000 else number)


def percent(share: float | None) -> str:
    """
    >>> [percent(share) for share in (0, 0.00002, 0.00123, 0.1234, 0.99961, 1)]
    ['0%', 'under 0.01%', '0.12%', '12.3%', '99.96%', '100%']
    """
    if share is None:
        return "undefined"
    if 0 < min(share, 1 - share) < 0.0001:
        return "under 0.01%" if share < 0.5 else "over 99.99%"
    return f"{round(100 * share, 1 if 0.01 <= share <= 0.99 else 2):g}%"


def span(interval: Mapping[str, float]) -> str:
    return f"{rough(interval['low'])} to {rough(interval['high'])}"
