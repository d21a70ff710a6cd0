"""The two small languages of a job file: levels, and parts of keys."""

import re
from collections.abc import Collection

from linkage.errors import did_you_mean
from udfs.compare.levels import DATE_MEASURES, Derivation, Level, Measure, Test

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


def parse_key_part(text: str, fields: Collection[str]) -> tuple[str, Derivation | None]:
    """The column, and the function of it if there is one.

    >>> parse_key_part("prefix(last name, 3)", [])
    ('last name', Derivation(function='prefix', argument='3'))
    """
    call = re.fullmatch(r"(\w+)\((.+)\)", text.strip())
    if text in fields or not call:
        return text, None
    function, column, argument = call[1], call[2], ""
    if function not in _ARGUMENTS:
        raise ValueError(
            f'There is no key function "{function}".{did_you_mean(function, _ARGUMENTS)}'
        )
    if _ARGUMENTS[function]:
        column, _, argument = column.rpartition(",")
        argument = argument.strip().strip("'\"")
        if not (column and argument and re.fullmatch(_ARGUMENTS[function], argument)):
            example = "'??*a'" if function == "wildcard" else "3"
            raise ValueError(f'"{text}" should read like "{function}(surname, {example})".')
    return column.strip(), Derivation(function, argument)
