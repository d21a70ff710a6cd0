import random
from datetime import date

import numpy as np
import pytest

from udfs.compare.quantities import EARTH_RADIUS_KM, day_number, kilometres


def test_days_agree_with_datetime():
    rng, origin = random.Random(1), day_number(1_01_01) - 1
    years = [1, 1600, 1900, 2000, 2023, 2024, 9999, *rng.sample(range(1, 9999), 10)]
    for year in years:
        for month, day in np.ndindex(14, 33):
            found = day_number(year * 10_000 + month * 100 + day)
            try:
                expected = date(year, month, day).toordinal()
            except ValueError:
                assert np.isnan(found)
            else:
                assert found - origin == expected


def test_kilometres_agree_with_the_angle_between_vectors():
    def vector(latitude, longitude):
        up, round_ = np.radians([latitude, longitude])
        return np.array([np.cos(up) * np.cos(round_), np.cos(up) * np.sin(round_), np.sin(up)])

    points = np.random.default_rng(1).uniform([-90, -180], [90, 180], (200, 2, 2)).tolist()
    extremes = [[[0.0, 179.9], [0.0, -179.9]], [[90.0, 0.0], [-90.0, 0.0]], [[5.0, 5.0]] * 2]
    for a, b in points + extremes:
        x, y = vector(*a), vector(*b)
        angle = np.arctan2(np.linalg.norm(np.cross(x, y)), x @ y)
        assert kilometres(*a, *b) == pytest.approx(EARTH_RADIUS_KM * angle, abs=1e-6)


def test_london_to_paris():
    assert kilometres(51.5074, -0.1278, 48.8566, 2.3522) == pytest.approx(343.6, abs=0.1)
