"""A registry of many nationalities, where compatriots look alike and there is no address."""

from string import ascii_uppercase

import numpy as np
from numpy.random import Generator

from linkage.sample.noise import marry, miswrite
from linkage.sample.people import PERSON
from linkage.sample.population import Columns, as_dates, chance, concatenate, take
from linkage.sample.tables import Sample, tabulate
from linkage.sample.words import SOUNDS, Names, Sounds, Vocabulary, invent, pick, zipf_ranks

ORIGINS = 26
DUPLICATES = 0.1
# Codes that the standard for countries leaves unassigned.
NATIONALITIES = np.array([f"X{letter}" for letter in ascii_uppercase], dtype=object)
PASSES = [
    ["birth_date"],
    ["given_name", "surname"],
    ["soundex(surname)", "year(birth_date)", "nationality"],
    ["soundex(given_name)", "year(birth_date)", "nationality"],
]


def registry(rng: Generator, records: int) -> Sample:
    """One file, in which a tenth of the records repeat a person."""
    count = records - round(DUPLICATES * records)
    origin = zipf_ranks(rng, count, ORIGINS, 2)
    repeated = rng.integers(count, size=records - count)
    parts = []
    for index in range(ORIGINS):
        entities = np.flatnonzero(origin == index)
        names = _names(rng, few=index % 3 == 1)
        people = _compatriots(rng, entities, index, names)
        again = take(people, np.searchsorted(entities, repeated[origin[repeated] == index]))
        marry(rng, again, names)
        parts += [people, again]
    file = concatenate(*parts)
    miswrite(rng, file)
    return tabulate(rng, [file], PERSON | {"nationality": "category"}, PASSES)


def _names(rng: Generator, few: bool) -> Names:
    """Names in a language of their own. With `few`, one surname covers a quarter of the people."""
    sounds = Sounds(
        onsets=list(pick(rng, SOUNDS.onsets, 12)),
        vowels=list(pick(rng, SOUNDS.vowels, 5)),
        codas=list(pick(rng, SOUNDS.codas, 4)),
    )

    def vocabulary(size: int, flatness: float, endings: list[str]) -> Vocabulary:
        return Vocabulary(invent(rng, size, list(pick(rng, endings, 2)), sounds=sounds), flatness)

    given, surnames = ((60, 2), (40, 1)) if few else ((600, 5), (4_000, 10))
    return Names(
        women=vocabulary(*given, ["a", "ia", "i", "een", "ko", "é"]),
        men=vocabulary(*given, ["", "o", "an", "ir", "us", "ek"]),
        surnames=vocabulary(*surnames, ["", "ov", "ez", "sen", "escu", "ić", "ani", "oğlu"]),
    )


def _compatriots(rng: Generator, entities: np.ndarray, origin: int, names: Names) -> Columns:
    count = len(entities)
    sex = pick(rng, ["F", "M"], count)
    born = as_dates(2006 - np.minimum(rng.gamma(3, rng.uniform(4, 9), count), 75))
    if origin % 4 == 2:  # where births often go unrecorded, papers say 1 January
        unrecorded = chance(rng, 0.15, count)
        born[unrecorded] = [f"{date[:4]}-01-01" for date in born[unrecorded]]
    naturalised = chance(rng, 0.05, count)
    return {
        "entity": entities,
        "given_name": names.given(rng, sex),
        "surname": names.surnames.draw(rng, count),
        "birth_date": born,
        "sex": sex,
        "nationality": NATIONALITIES[np.where(naturalised, 0, origin)],
    }
