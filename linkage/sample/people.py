"""Samples of people with addresses."""

import numpy as np
from numpy.random import Generator

from linkage.sample.noise import marry, miswrite, move
from linkage.sample.population import Columns, Region, as_dates, households, take
from linkage.sample.tables import Sample, deal, tabulate
from linkage.sample.words import Names, common_names

PERSON = {"given_name": "given_name", "surname": "surname", "birth_date": "date", "sex": "category"}
PLACE = {"house_number": "house_number", "street": "street", "city": "city", "postcode": "postcode"}
PASSES = [
    ["birth_date"],
    ["given_name", "surname"],
    ["postcode", "soundex(surname)"],
    ["postcode", "given_name"],
    ["postcode", "house_number"],
]
RESIDENTS = 500
LARGEST_GROUP = 30


def two_files(
    rng: Generator,
    records: int,
    overlap: float = 0.6,
    twin_rate: float = 0.03,
    in_institutions: float = 0.0,
) -> Sample:
    """Two files of one population, some years apart. `overlap` of the smaller is in the other."""
    # People are dealt singly, so a household is often split between the files.
    count, first, second = deal(rng, records, overlap)
    names, region = common_names(rng), Region(rng, count)
    people = households(rng, count, names, region, twin_rate)
    if in_institutions:
        _admit(rng, people, names, region, round(in_institutions * count))
    earlier, later = take(people, first), take(people, second)
    move(rng, later, region, together=0.08, alone=0.04)
    marry(rng, later, names)
    miswrite(rng, earlier)
    miswrite(rng, later)
    return tabulate(rng, [earlier, later], PERSON | PLACE, PASSES)


def _admit(rng: Generator, people: Columns, names: Names, region: Region, count: int) -> None:
    """Turn the first people into unrelated residents of halls and care homes, close in age."""
    count = min(len(people["entity"]), RESIDENTS * max(1, round(count / RESIDENTS)))
    building = np.arange(count) // RESIDENTS
    for name, values in region.addresses(rng, count).items():
        people[name][:count] = values[building]
    born = np.where(building % 2, rng.uniform(1930, 1945, count), rng.uniform(2001, 2005, count))
    people["birth_date"][:count] = as_dates(born)
    people["surname"][:count] = names.surnames.draw(rng, count)
    people["home"][:count] = people["home"].max() + 1 + np.arange(count)  # they leave singly


def groups(rng: Generator, records: int) -> Sample:
    """One file in which a person has up to 30 records, with a quarter of the values empty."""
    sizes = np.arange(1, LARGEST_GROUP + 1)
    weights = sizes**-1.3
    entity = np.repeat(np.arange(records), rng.choice(sizes, records, p=weights / weights.sum()))
    entity = entity[:records]
    count = int(entity[-1]) + 1
    names, region = common_names(rng), Region(rng, count)
    people = households(rng, count, names, region)
    # Each record shows its person either before or after the changes in their life.
    changed = take(people, np.arange(count))
    move(rng, changed, region, together=0.15, alone=0.08)
    marry(rng, changed, names)
    is_later = rng.random(records) < 0.5
    file = {
        name: np.where(is_later, changed[name][entity], people[name][entity]) for name in people
    }
    miswrite(rng, file, blank_rate=0.22)
    return tabulate(rng, [file], PERSON | PLACE, [*PASSES, ["surname", "year(birth_date)"]])
