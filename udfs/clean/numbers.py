"""Numbers, years and coordinates as decimal text, from folded text."""

import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean.text import substitute, where, without

DECIMAL = r"^-?(?:\d+\.?\d*|\.\d+)(?:E[+-]?\d{1,3})?$"
PLAIN_WHOLE = r"^(?:0|-?[1-9]\d{0,14})$"
DEGREES = r"[+-]?\d+(?:\.\d+)?"
COORDINATES = (
    rf"^[(\[\s]*(?P<latitude>{DEGREES})\s*(?P<north>[NS]?)[\s,;/]+"
    rf"(?P<longitude>{DEGREES})\s*(?P<east>[EW]?)[)\]\s]*$"
)


def number(values: pa.Array, decimal: str | None = None) -> pa.Array:
    """With no `decimal` sign stated, a comma is one unless it can be separating thousands.

    >>> number(pa.array(["1,234.50", "1.234,5", "0,125", "007", "X"])).to_pylist()
    ['1234.5', '1234.5', '0.125', '7', None]
    """
    unusual = pc.invert(pc.match_substring_regex(values, PLAIN_WHOLE))
    return where(values, unusual, lambda few: _text(_parse(few, decimal)))


def _parse(values: pa.Array, decimal: str | None) -> pa.Array:
    values = substitute(values, r"^\+|[$%']", "")
    values = substitute(pc.ascii_trim_whitespace(values), r"^\((.*)\)$|^(.*\d)-$", r"-\1\2")
    values = substitute(values, r"^- +", "-")
    values = substitute(values, r" (\d{3})", r"\1")
    comma_groups = pc.match_substring_regex(values, r"^-?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?$")
    point_groups = pc.match_substring_regex(values, r"^-?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$")
    if decimal is None:
        one_point = pc.match_substring_regex(values, DECIMAL)
        point_groups = pc.and_not(point_groups, one_point)
    if decimal != ",":
        values = where(values, comma_groups, lambda few: pc.replace_substring(few, ",", ""))
    if decimal != ".":
        values = where(values, point_groups, lambda few: pc.replace_substring(few, ".", ""))
        values = pc.replace_substring(values, ",", ".")
    return without(values, pc.invert(pc.match_substring_regex(values, DECIMAL))).cast(pa.float64())


def _text(numbers: pa.Array) -> pa.Array:
    numbers = pc.add(numbers, 0.0)  # -0 becomes 0
    whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 1e15))
    integers = pc.if_else(whole, numbers, 0.0).cast(pa.int64()).cast(pa.string())
    text = pc.if_else(whole, integers, numbers.cast(pa.string()))
    return without(text, pc.invert(pc.is_finite(numbers)))


def year(values: pa.Array) -> pa.Array:
    """A year alone, or the four-digit year of a date."""
    values = substitute(values, r"^([12]\d{3})[01]\d[0-3]\d$", r"\1")
    values = substitute(values, r"^(?:.*[^\d.,]|[\d.]+\.\d+\.)?([12]\d{3})(?:\D.*)?$", r"\1")
    years = number(values)
    return without(years, pc.invert(pc.match_substring_regex(years, r"^-?[1-9]\d{0,3}$")))


def coordinates(values: pa.Array) -> pa.Array:
    """Latitude, then longitude, in decimal degrees. 0, 0 is what a failed geocoder writes."""
    values = substitute(values, r"^POINT ?\((\S+) (\S+)\)$", r"\2 \1")
    values = substitute(values, r"^(-?\d+),(\d+)[; ]+(-?\d+),(\d+)$", r"\1.\2 \3.\4")
    latitude, north, longitude, east = pc.extract_regex(values, COORDINATES).flatten()
    latitude, longitude = _degrees(latitude, north, "S"), _degrees(longitude, east, "W")
    off_earth = pc.or_(pc.greater(pc.abs(latitude), 90), pc.greater(pc.abs(longitude), 180))
    origin = pc.and_(pc.equal(latitude, 0), pc.equal(longitude, 0))
    text = pc.binary_join_element_wise(_text(latitude), _text(longitude), " ")
    return without(text, pc.or_(off_earth, origin))


def _degrees(text: pa.Array, hemisphere: pa.Array, negative: str) -> pa.Array:
    degrees = pc.ascii_ltrim(text, "+").cast(pa.float64())
    return pc.if_else(pc.equal(hemisphere, negative), pc.negate(pc.abs(degrees)), degrees)
