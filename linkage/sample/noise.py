"""How records come to differ: lives change, and clerks make mistakes. Columns change in place."""

from collections.abc import Callable
from string import ascii_lowercase, digits

import numpy as np
from anyascii import anyascii
from numpy.random import Generator

from linkage.sample.population import ADDRESS, STREET_KINDS, Columns, Region, chance
from linkage.sample.words import SHORT_FORMS, Names

Mistake = Callable[[Generator, str], str]

SOUND_ALIKE = [("ph", "f"), ("ck", "k"), ("ie", "y"), ("ll", "l"), ("ou", "u"), ("ai", "ay")]
SOUND_ALIKE += [("sh", "sch"), ("th", "t"), ("son", "sen"), ("c", "k"), ("y", "i"), ("z", "s")]


def typo(rng: Generator, text: str) -> str:
    """Insert, drop or replace a letter, or swap two. The first is seldom the wrong one."""
    at = int(rng.integers(0 if rng.random() < 0.3 or len(text) < 2 else 1, len(text)))
    letter = ascii_lowercase[rng.integers(26)]
    before, here, after = text[:at], text[at], text[at + 1 :]
    endings = [letter + here + after, after, letter + after, after[:1] + here + after[1:]]
    return before + endings[rng.integers(4)] or text


def wrong_digit(rng: Generator, text: str) -> str:
    at = int(rng.integers(len(text)))
    if at and rng.random() < 0.3:
        return text[: at - 1] + text[at] + text[at - 1] + text[at + 1 :]
    return text[:at] + digits[rng.integers(10)] + text[at + 1 :]


def respelt(rng: Generator, text: str) -> str:
    """As written by someone who only heard it, on a keyboard without accents."""
    text = anyascii(text).replace("'", "")
    options = [pair for pair in SOUND_ALIKE if pair[0] in text]
    return text.replace(*options[rng.integers(len(options))], 1) if options else text


def nickname(rng: Generator, name: str) -> str:
    short = SHORT_FORMS.get(name)
    return short[rng.integers(len(short))] if short else name


def abbreviated(_: Generator, street: str) -> str:
    name, _space, kind = street.rpartition(" ")
    return f"{name} {STREET_KINDS[kind]}" if kind in STREET_KINDS else street


def wrong_date(rng: Generator, date: str) -> str:
    """Another real date, with one of its three parts wrong."""
    year, month, day = map(int, date.split("-"))
    options = [
        (year + (-10, -2, -1, 1, 2)[rng.integers(5)], month, min(day, 28)),
        (year, rng.integers(1, 13), min(day, 28)),
        (year, month, rng.integers(1, 29)),
    ]
    return "{}-{:02}-{:02}".format(*options[rng.integers(3)])


def day_for_month(_: Generator, date: str) -> str:
    year, month, day = date.split("-")
    return f"{year}-{day}-{month}" if int(day) <= 12 else date


# For each column: the mistakes, in the order they are made, and the share of records with each.
MISTAKES: dict[str, list[tuple[Mistake, float]]] = {
    "given_name": [(nickname, 0.1), (respelt, 0.03), (typo, 0.04), (lambda _, s: s[0], 0.015)],
    "surname": [(respelt, 0.03), (typo, 0.04)],
    "birth_date": [
        (wrong_date, 0.025),
        (day_for_month, 0.02),
        (lambda _, s: f"{s[:4]}-01-01", 0.015),
    ],
    "sex": [(lambda _, s: "M" if s == "F" else "F", 0.005)],
    "name": [(respelt, 0.02), (typo, 0.06)],
    "house_number": [(wrong_digit, 0.02)],
    "street": [(abbreviated, 0.25), (typo, 0.04)],
    "city": [(typo, 0.02)],
    "postcode": [(wrong_digit, 0.02)],
    "phone": [(wrong_digit, 0.03)],
}


def miswrite(rng: Generator, records: Columns, blank_rate: float = 0.02) -> None:
    """Make clerical mistakes. One record in ten is careless, so that mistakes come together."""
    count = len(records["entity"])
    carelessness = np.where(chance(rng, 0.1, count), 2.8, 0.8)
    for name, values in records.items():
        for mistake, rate in MISTAKES.get(name, []):
            rows = chance(rng, rate * carelessness, count)
            values[rows] = [mistake(rng, value) for value in values[rows]]
    if "given_name" in records:
        given, surname = records["given_name"], records["surname"]
        rows = chance(rng, 0.01 * carelessness, count)
        given[rows], surname[rows] = surname[rows], given[rows]
    no_address = chance(rng, blank_rate / 2, count)
    for name, values in records.items():
        if values.dtype == object:  # the columns of truth are numbers
            values[chance(rng, blank_rate, count) | (no_address & (name in ADDRESS))] = None


def move(rng: Generator, records: Columns, region: Region, together: float, alone: float) -> None:
    """Move whole households, and then single people, to new addresses."""
    for movers, rate in ((records["home"], together), (records["entity"], alone)):
        count = int(movers.max(initial=0)) + 1
        rows = chance(rng, rate, count)[movers]
        for name, values in region.addresses(rng, count).items():
            records[name][rows] = values[movers[rows]]


def marry(rng: Generator, records: Columns, names: Names) -> None:
    """Change some surnames, mostly women's, or add a second barrel to them."""
    surname, count = records["surname"], len(records["surname"])
    rows = chance(rng, np.where(records["sex"] == "F", 0.05, 0.005), count)
    new = names.surnames.draw(rng, int(rows.sum()))
    surname[rows] = np.where(chance(rng, 0.35, len(new)), surname[rows] + "-" + new, new)
