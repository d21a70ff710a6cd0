"""The true state of things: towns, addresses, and people in households."""

import numpy as np
from numpy.random import Generator

from linkage.sample.words import STREETS, Names, Vocabulary, invent, pick, zipf_ranks

Columns = dict[str, np.ndarray]

ADDRESS = ["house_number", "street", "city", "postcode"]
STREET_KINDS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr"}
HOUSEHOLD_SIZES = {1: 0.30, 2: 0.32, 3: 0.16, 4: 0.14, 5: 0.06, 6: 0.02}
STREETS_PER_POSTCODE = 25
YEAR = 365.25


class Region:
    """Streets lie in postcodes and postcodes in towns, so the parts of an address are dependent."""

    def __init__(self, rng: Generator, residents: int) -> None:
        count = int(np.clip(residents // 400, 12, 80_000))
        towns = invent(rng, max(4, count // 5), ["ton", "ville", "field", "bury", "port", " Falls"])
        self.postcodes = np.char.zfill(rng.choice(100_000, count, replace=False).astype(str), 5)
        self.towns = Vocabulary(towns, 2).draw(rng, count)
        names = Vocabulary(invent(rng, 5_000, ["", "wood", "dale", "view"], STREETS), 15)
        streets = count * STREETS_PER_POSTCODE
        self.streets = names.draw(rng, streets) + " " + pick(rng, list(STREET_KINDS), streets)

    def addresses(self, rng: Generator, count: int) -> Columns:
        area = zipf_ranks(rng, count, len(self.postcodes), len(self.postcodes) / 5)
        street = area * STREETS_PER_POSTCODE + rng.integers(STREETS_PER_POSTCODE, size=count)
        return {
            "house_number": as_text(rng.geometric(1 / 90, count)),
            "street": self.streets[street],
            "city": self.towns[area],
            "postcode": self.postcodes[area].astype(object),
        }


def households(
    rng: Generator, count: int, names: Names, region: Region, twin_rate: float = 0.03
) -> Columns:
    """People in households: up to two adults, then children. `entity` and `home` are the truth."""
    sizes = rng.choice(list(HOUSEHOLD_SIZES), count, p=list(HOUSEHOLD_SIZES.values()))
    home = np.repeat(np.arange(count), sizes)[:count]
    head = np.searchsorted(home, home)
    place = np.arange(count) - head

    head_born = rng.uniform(1935, np.where(sizes > 2, 1985, 2002))[home]
    later = np.select(
        [place == 1, place > 1], [rng.normal(1, 4, count), rng.uniform(21, 38, count)]
    )
    born = head_born + later
    sex = pick(rng, ["F", "M"], count)
    couples = (place == 1) & chance(rng, 0.93, count)
    sex[couples] = np.where(sex[head[couples]] == "F", "M", "F")

    given = names.given(rng, sex)
    juniors = (place == 2) & (sex == sex[head]) & chance(rng, 0.05, count)
    given[juniors] = given[head[juniors]]
    surname = names.surnames.draw(rng, count)
    takes_family_name = chance(rng, np.where(place == 1, 0.7, 0.92), count)
    surname = np.where(takes_family_name, surname[head], surname)

    twins = np.flatnonzero((place % 2 == 1) & (place > 2) & chance(rng, twin_rate, count))
    born[twins], surname[twins] = born[twins - 1], surname[twins - 1]
    # Parents do not give two children one name.
    while (clash := _repeats(home, given) & (place > 2)).any():
        given[clash] = names.given(rng, sex[clash])

    person = {"given_name": given, "surname": surname, "birth_date": as_dates(born), "sex": sex}
    address = take(region.addresses(rng, count), home)
    return {"entity": np.arange(count), "home": home, **person, **address}


def _repeats(home: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Who has the given name of an earlier member of their household."""
    repeats = np.zeros(len(home), dtype=bool)
    for gap in range(1, max(HOUSEHOLD_SIZES)):
        repeats[gap:] |= (home[gap:] == home[:-gap]) & (given[gap:] == given[:-gap])
    return repeats


def chance(rng: Generator, rate: float | np.ndarray, count: int) -> np.ndarray:
    return rng.random(count) < rate


def take(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def concatenate(*parts: Columns) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def as_text(values: np.ndarray) -> np.ndarray:
    return values.astype(str).astype(object)


def as_dates(years: np.ndarray) -> np.ndarray:
    return as_text(((years - 1970) * YEAR).astype(int).astype("datetime64[D]"))
