"""Seeded inputs of awkward shapes, for benchmark_commands.py. They keep the sample's passes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from linkage.sample import Sample
from linkage.sample.noise import marry, miswrite, move, typo, wrong_digit
from linkage.sample.people import PASSES, PERSON, PLACE
from linkage.sample.population import Columns, Region, as_dates, as_text, chance, households, take
from linkage.sample.tables import deal, tabulate
from linkage.sample.words import Names, Sounds, Vocabulary, common_names, invent, zipf_ranks

FIELDS = PERSON | PLACE
# A language's sounds, and the endings of women's names, men's names and surnames.
CYRILLIC = (
    Sounds(list("бвгджзклмнпрстфхчш"), list("аеиоуыя"), ["", "", *"йлнрс"]),
    ("ла ина ия", "ий ан ид", "ов ин ский"),
)
ARABIC = (
    Sounds(list("بتجحخدرزسشصعفقكلمنه"), ["", "", *"اوي"], ["", *"درلمن"]),
    ("ة اء ى", "د م ر", "ي اني اوي"),
)
HAN = np.array([chr(0x4E00 + 7 * number) for number in range(2_500)], dtype=object)


def _population(
    rng: Generator, count: int, names: Names | None = None
) -> tuple[Columns, Callable[[np.ndarray], Columns]]:
    """People, and a function that gives some of them as they are before or after life's changes."""
    names, region = names or common_names(rng), Region(rng, count)
    people = households(rng, count, names, region)
    changed = take(people, np.arange(count))
    move(rng, changed, region, together=0.15, alone=0.08)
    marry(rng, changed, names)

    def observe(who: np.ndarray) -> Columns:
        later = chance(rng, 0.5, len(who))
        return {n: np.where(later, changed.get(n, v)[who], v[who]) for n, v in people.items()}

    return people, observe


def _written(
    rng: Generator, files: list[Columns], fields: dict[str, str] = FIELDS, blank_rate: float = 0.02
) -> Sample:
    for file in files:
        miswrite(rng, file, blank_rate)
    return tabulate(rng, files, fields, PASSES)


def _slip(rng: Generator, values: np.ndarray, mistake: Callable[..., str], rate: float) -> None:
    rows = chance(rng, rate, len(values))
    values[rows] = [mistake(rng, value) for value in values[rows]]


def plain(rng: Generator, records: int, blank_rate: float = 0.02) -> Sample:
    """Two files with eight fields: what the other shapes are compared with."""
    count, *dealt = deal(rng, records, overlap=0.6)
    observe = _population(rng, count)[1]
    return _written(rng, [observe(who) for who in dealt], blank_rate=blank_rate)


def large_groups(rng: Generator, records: int) -> Sample:
    """One file with 20 to 500 records of each person, and fewer of the larger groups."""
    sizes = 20 + zipf_ranks(rng, records // 20 + 1, 481, flatness=5)
    who = np.repeat(np.arange(len(sizes)), sizes)[:records]
    return _written(rng, [_population(rng, who[-1] + 1)[1](who)], blank_rate=0.1)


def giant_entity(rng: Generator, records: int) -> Sample:
    """One file in which one person has a tenth of the records, up to 3,000."""
    who = rng.integers(records // 2 + 1, size=records)
    who[: min(records // 10, 3_000)] = 0
    return _written(rng, [_population(rng, records // 2 + 1)[1](who)])


def giant_component(rng: Generator, records: int) -> Sample:
    """One file whose doubtful pairs join most records: a few names, and half the values empty."""
    names, few = common_names(rng), max(10, round(records**0.5 / 16))
    lists = (names.women, names.men, names.surnames)
    names = Names(*(Vocabulary(words.words[:few], few) for words in lists))
    who = rng.integers(records // 8 + 1, size=records)
    file = _population(rng, records // 8 + 1, names)[1](who)
    return _written(rng, [file], blank_rate=0.5)


def five_sources(rng: Generator, records: int) -> Sample:
    """Five files that each hold half of a population. The last two hold some people twice."""
    size = max(records // 5, 1)
    observe = _population(rng, 2 * size)[1]
    sample = _written(rng, [observe(rng.choice(2 * size, size, replace=n > 2)) for n in range(5)])
    for source in sample.job["sources"][3:]:
        source["unique"] = False
    return sample


def many_fields(rng: Generator, records: int) -> Sample:
    """Two files with 25 fields."""
    count, *dealt = deal(rng, records, overlap=0.6)
    (people, observe), names = _population(rng, count), common_names(rng)

    def digits(length: int) -> np.ndarray:
        return as_text(rng.integers(10 ** (length - 1), 10**length, count))

    def full_name() -> np.ndarray:
        return names.given(rng, people["sex"]) + " " + names.surnames.draw(rng, count)

    def one_of(choices: int) -> np.ndarray:
        return "K" + as_text(zipf_ranks(rng, count, choices, flatness=2))

    towns = Region(rng, 100 * count).towns
    more = {
        "middle_name": ("given_name", names.given(rng, people["sex"])),
        "birth_surname": ("surname", names.surnames.draw(rng, count)),
        "next_of_kin": ("full_name", full_name()),
        "doctor": ("full_name", rng.choice(full_name()[: count // 500 + 5], count)),
        "birthplace": ("city", rng.choice(towns, count)),
        "employer": ("business_name", names.surnames.draw(rng, count) + " Services Ltd"),
        "email": ("email", people["surname"] + digits(4) + "@example.org"),
        "national_id": ("identifier", digits(9)),
        "insurance_id": ("identifier", digits(11)),
        "mobile": ("phone", "555" + digits(7)),
        "landline": ("phone", ("555" + digits(7))[people["home"]]),
        "registered": ("date", as_dates(rng.uniform(2005, 2025, count))),
        "height": ("number", as_text(rng.normal(170, 10, count).astype(int))),
        "left_school": ("year", as_text(rng.integers(1950, 2025, count))),
        "language": ("category", one_of(20)),
        "occupation": ("category", one_of(400)),
        "marital_status": ("category", one_of(4)),
    }
    people |= {name: values for name, (_, values) in more.items()}
    files = [observe(who) for who in dealt]
    for file in files:
        for name, (kind, _) in more.items():
            if kind not in ("date", "category"):
                numeric = kind in ("identifier", "phone", "number", "year")
                _slip(rng, file[name], wrong_digit if numeric else typo, 0.05)
    return _written(rng, files, FIELDS | {name: kind for name, (kind, _) in more.items()}, 0.1)


def long_text(rng: Generator, records: int) -> Sample:
    """Two files with a note of about 400 characters, which most records reword a little."""
    count, *dealt = deal(rng, records, overlap=0.6)
    people, observe = _population(rng, count)
    lengths = rng.integers(25, 85, count)
    words = Vocabulary(invent(rng, 30_000, ["", "s", "ed"]), 3).draw(rng, lengths.sum())
    notes = np.split(words, np.cumsum(lengths)[:-1])
    people["note"] = np.array([" ".join(note) for note in notes], dtype=object)

    def shortened(rng: Generator, note: str) -> str:
        return " ".join(word for word in note.split() if rng.random() < 0.9)

    files = [observe(who) for who in dealt]
    for file in files:
        _slip(rng, file["note"], shortened, 0.5)
        _slip(rng, file["note"], typo, 0.5)
    return _written(rng, files, FIELDS | {"note": "text"})


def _alphabetic_names(sounds: Sounds, endings: tuple[str, ...], rng: Generator) -> Names:
    lists = zip((2_000, 1_200, 40_000), endings, (5, 4, 12), strict=True)
    return Names(*(Vocabulary(invent(rng, n, e.split(), "", sounds), f) for n, e, f in lists))


def _chinese_names(rng: Generator) -> Names:
    """Surnames are few and of one character. Given names have one or two."""
    characters = Vocabulary(HAN[400:], 20)
    given = characters.draw(rng, 40_000)
    given += np.where(chance(rng, 0.8, len(given)), characters.draw(rng, len(given)), "")
    return Names(
        Vocabulary(given[::2], 100), Vocabulary(given[1::2], 100), Vocabulary(HAN[:400], 2)
    )


def _non_latin(rng: Generator, records: int, make_names: Callable[[Generator], Names]) -> Sample:
    """Two files whose names, and the slips in them, are in another script."""
    count, *dealt = deal(rng, records, overlap=0.6)
    names = make_names(rng)
    observe, letters = _population(rng, count, names)[1], sorted(set("".join(names.men.words)))

    def wrong_letter(rng: Generator, name: str) -> str:
        at = rng.integers(len(name))
        return name[:at] + letters[rng.integers(len(letters))] + name[at + 1 :]

    files = [observe(who) for who in dealt]
    for file in files:
        own = {name: file.pop(name) for name in ("given_name", "surname")}
        miswrite(rng, file)
        for values in own.values():
            _slip(rng, values, wrong_letter, 0.08)
        file |= own
    return tabulate(rng, files, FIELDS, PASSES)


SHAPES: dict[str, Callable[[Generator, int], Sample]] = {
    "plain": plain,
    "large-groups": large_groups,
    "giant-entity": giant_entity,
    "giant-component": giant_component,
    "five-sources": five_sources,
    "25-fields": many_fields,
    "long-text": long_text,
    "cyrillic": partial(_non_latin, make_names=partial(_alphabetic_names, *CYRILLIC)),
    "chinese": partial(_non_latin, make_names=_chinese_names),
    "arabic": partial(_non_latin, make_names=partial(_alphabetic_names, *ARABIC)),
    "mostly-empty": partial(plain, blank_rate=0.6),
}


def make_shape(name: str, records: int, automatic_passes: bool = False) -> Sample:
    sample = SHAPES[name](np.random.default_rng(1), records)
    return replace(sample, job=sample.job | {"blocking": {}}) if automatic_passes else sample
