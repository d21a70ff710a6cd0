"""Comparators on dates, numbers and places.

A date is the integer YYYYMMDD. Its month and day may be impossible: that is a typing error, and
its parts are still worth comparing.
"""

import numpy as np

from udfs.jit import inlined

EARTH_RADIUS_KM = 6371.0088


@inlined
def date_parts(date: int) -> tuple[int, int, int]:
    return date // 10_000, date // 100 % 100, date % 100


@inlined
def shared_date_parts(a: int, b: int) -> int:
    (year_a, month_a, day_a), (year_b, month_b, day_b) = date_parts(a), date_parts(b)
    return (year_a == year_b) + (month_a == month_b) + (day_a == day_b)


@inlined
def day_month_swapped(a: int, b: int) -> bool:
    year, month, day = date_parts(a)
    return b == year * 10_000 + day * 100 + month


@inlined
def first_of_january(a: int, b: int) -> bool:
    """One date gives only the year of the other."""
    return a // 10_000 == b // 10_000 and (a % 10_000 == 101 or b % 10_000 == 101)


@inlined
def day_number(date: int) -> float:
    """Days since a fixed origin in the Gregorian calendar, or NaN for an impossible date."""
    year, month, day = date_parts(date)
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    length = 28 + leap if month == 2 else 30 + (month + month // 8) % 2
    if not (1 <= month <= 12 and 1 <= day <= length):
        return np.nan
    # Counting from March puts the leap day last.
    year, month = year - (month < 3), (month + 9) % 12
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day


@inlined
def percent_apart(a: float, b: float) -> float:
    return 100 * abs(a - b) / max(abs(a), abs(b))


@inlined
def kilometres(lat_a: float, lon_a: float, lat_b: float, lon_b: float) -> float:
    """The great-circle distance between two points given in degrees."""
    lat_a, lat_b, across = np.radians(lat_a), np.radians(lat_b), np.radians(lon_b - lon_a)
    chord = (
        np.sin((lat_b - lat_a) / 2) ** 2 + np.cos(lat_a) * np.cos(lat_b) * np.sin(across / 2) ** 2
    )
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(min(chord, 1.0)))
