"""The two small languages of a job file: levels, and parts of keys."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from linkage.errors import did_you_mean
from udfs.block.parts import Derivation
from udfs.compare.levels import DATE_MEASURES, Level, Measure, Test

_MEASURES = {measure.name.lower(): measure for measure in Measure}
_READINGS = dict.fromkeys(DATE_MEASURES, "date") | {
    Measure.DIFFERENCE: "number",
    Measure.PERCENT: "number",
    Measure.KM: "coordinates",
}
_COUNTS = (Measure.PREFIX, Measure.DATE_PARTS)
# What each key function takes after the column.
_ARGUMENTS = {
    **dict.fromkeys(("soundex", "nysiis", "metaphone", "year", "month", "day"), ""),
    **dict.fromkeys(("prefix", "suffix"), r"[1-9]\d{0,2}"),
    "wildcard": r"([^?]*\??){1,9}",
}
DATE_FUNCTIONS = ("year", "month", "day")
WORD_FUNCTIONS = ("words", "tokens")
# The functions that take several members, each with an example.
_GROUPINGS = {
    "any": "any(home_phone, work_phone)",
    "unordered": "unordered(first_name, surname)",
    "words": "words(first_name, surname, 1024)",
    "tokens": "tokens(title, 0.5)",
}
EVERY_PAIR = "all()"
UNTRAINED = "~"  # before any part of a pass: the model is not fitted to its pairs
_USUAL_NUMBERS = {"words": 1024, "tokens": 0.5}

Member = tuple[str, Derivation | None]  # a column, and the function of it if there is one


class Written(NamedTuple):
    """A part of a key. `function` is empty if the part is just its one member."""

    function: str
    members: tuple[Member, ...]
    number: float = 0.0
    trained: bool = True


def parse_level(text: str, reading: str) -> Level:
    """
    >>> [str(test) for test in parse_level("damerau<=1 and rare_spelling", "text")]
    ['damerau <= 1', 'rare_spelling']
    """
    level = tuple(_parse_test(part.strip(), reading) for part in text.split(" and "))
    if len(level) > 2:
        raise ValueError(f'"{text}" joins more than two tests.')
    return level


def _parse_test(text: str, reading: str) -> Test:
    name, operator, bound = (re.split(r"\s*([<>=]+)\s*", text, maxsplit=1) + ["", ""])[:3]  # noqa: RUF005
    if name not in _MEASURES:
        raise ValueError(f'There is no comparator "{name}".{did_you_mean(name, _MEASURES)}')
    measure = _MEASURES[name]
    if operator != measure.operator or (operator and not re.fullmatch(r"\d*\.?\d+", bound)):
        form = f"{name} {measure.operator} NUMBER" if measure.operator else name
        raise ValueError(f'"{text}" should read "{form}".')
    if _READINGS.get(measure, reading) != reading:
        raise ValueError(f'"{name}" compares only fields that hold a {_READINGS[measure]}.')
    if operator == ">=" and measure not in _COUNTS and float(bound) > 1:
        raise ValueError(f'"{text}" can never hold: {name} runs from 0 to 1.')
    return Test(measure, float(bound)) if operator else Test(measure)


def parse_part(text: str, fields: Collection[str]) -> Written:
    """
    >>> tuple(parse_part("~words(first, last, 64)", ["first", "last"]))
    ('words', (('first', None), ('last', None)), 64.0, False)
    """
    bare = text.removeprefix(UNTRAINED)
    if bare != text and text not in fields and (bare in fields or bare.endswith(")")):
        return parse_part(bare, fields)._replace(trained=False)
    call = re.fullmatch(r"(\w+)\((.*)\)", text.strip())
    if text == EVERY_PAIR and text not in fields:
        return Written("all", ())
    if text in fields or not call or call[1] not in _GROUPINGS:
        return Written("", (parse_key_part(text, fields),))
    function, on_words = call[1], call[1] in WORD_FUNCTIONS
    texts = [member.strip() for member in re.split(r",(?![^(]*\))", call[2])]
    number = _USUAL_NUMBERS.get(function, 0.0)
    if on_words and texts[-1] not in fields and re.fullmatch(r"\d*\.?\d+", texts[-1]):
        number = float(texts.pop())
    nested = any(t not in fields and t.partition("(")[0] in _GROUPINGS and "(" in t for t in texts)
    in_range = {"words": number >= 2, "tokens": 0 < number <= 1}.get(function, True)
    if nested or not all(texts) or not in_range or len(set(texts)) < (1 if on_words else 2):
        raise ValueError(f'"{text}" should read like "{_GROUPINGS[function]}".')
    for name in (name for name in texts if on_words and name not in fields):
        raise ValueError(f'"{text}": There is no field "{name}".{did_you_mean(name, fields)}')
    return Written(function, tuple(parse_key_part(t, fields) for t in texts), number)


def is_trained(key: Iterable[str], fields: Collection[str]) -> bool:
    return all(parse_part(text, fields).trained for text in key)


def parse_key_part(text: str, fields: Collection[str]) -> Member:
    """The column, and the function of it if there is one.

    >>> parse_key_part("prefix(last name, 3)", [])
    ('last name', Derivation(function='prefix', argument='3'))
    """
    call = re.fullmatch(r"(\w+)\((.+)\)", text.strip())
    if text in fields or not call:
        return text, None
    function, column, argument = call[1], call[2], ""
    if function not in _ARGUMENTS:
        advice = did_you_mean(function, [*_ARGUMENTS, *_GROUPINGS])
        raise ValueError(f'There is no key function "{function}".{advice}')
    if _ARGUMENTS[function]:
        column, _, argument = column.rpartition(",")
        argument = argument.strip().strip("'\"")
        if not (column and argument and re.fullmatch(_ARGUMENTS[function], argument)):
            example = "'??*a'" if function == "wildcard" else "3"
            raise ValueError(f'"{text}" should read like "{function}(surname, {example})".')
    return column.strip(), Derivation(function, argument)
