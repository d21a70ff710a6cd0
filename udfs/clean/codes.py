"""Identifiers, postcodes, phone numbers, emails and categories, from folded text."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean.text import space_punctuation, squeeze, substitute, where, without
from udfs.clean.words import Words

# Calling codes form a prefix code: these have one or two digits, and all others three.
CALLING_CODE = r"(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})"
ALL_SIGNS = "".join(map(chr, range(33, 127)))


def _undo_spreadsheet(values: pa.Array) -> pa.Array:
    """A code that was taken for a number: 1234.0 is 1234, and 1.23E+11 has lost its digits."""
    scientific = pc.match_substring_regex(values, r"^\d(?:[.,]\d+E\+?|E\+)\d{1,3}$")
    values = where(
        values, scientific, lambda few: pa.array(map(_in_full, few.to_pylist()), pa.string())
    )
    return substitute(values, r"^(\d+)\.00?$", r"\1")


def _in_full(scientific: str) -> str | None:
    """A last zero, or two in a small number, may go unwritten. More are taken for rounding.

    >>> [_in_full(text) for text in ("1.2E+01", "1E+02", "9.411E+04", "1.2345678E7", "1.23E+11")]
    ['12', '100', '94110', '12345678', None]
    """
    number = Decimal(scientific.replace(",", "."))
    unwritten = number.adjusted() + 1 - len(number.as_tuple().digits)
    return str(int(number)) if number == int(number) and (unwritten < 2 or number < 1000) else None


def identifier(values: pa.Array) -> pa.Array:
    codes = squeeze(_undo_spreadsheet(values))
    return without(codes, pc.equal(pc.ascii_ltrim(codes, "0"), ""))


def postcode(values: pa.Array) -> pa.Array:
    return substitute(identifier(values), r"^(\d{5})\d{4}$", r"\1")


def phone(values: pa.Array) -> pa.Array:
    """The national number: no calling code, trunk prefix or extension."""
    values = substitute(
        _undo_spreadsheet(values), r"(\d)[\s,;(]*(?:X|EXT\w*|#)[.:\s]*\d+\)?$", r"\1"
    )
    digits = substitute(squeeze(values, keep="+"), r"^[A-Z]+", "")
    digits = substitute(digits, rf"^(?:\+|00){CALLING_CODE}", "")
    digits = substitute(pc.ascii_ltrim(squeeze(digits), "0"), r"^1(\d{10})$", r"\1")
    return without(digits, pc.invert(pc.match_substring_regex(digits, r"\d")))


def email(values: pa.Array) -> pa.Array:
    values = substitute(squeeze(values, keep=ALL_SIGNS), r"^.*<(.+@.+)>$", r"\1")
    values = pc.ascii_trim(substitute(values, "^MAILTO:", ""), "\"'.,;<>")
    return without(values, pc.equal(squeeze(values), ""))


def house_number(values: pa.Array) -> pa.Array:
    """12 a, 012A and No. 12-A agree; 12-14 stays apart from 1214."""
    values = substitute(values, r"^([1-9]\d?)[,. ](\d{3})$", r"\1\2")  # a thousands separator
    numbers = Words.split(_undo_spreadsheet(values)).join()
    numbers = substitute(numbers, r"^(?:NO ?|NR ?|0+)(\d)", r"\1")
    return substitute(numbers, r"(\d) ([A-Z])$", r"\1\2")


def category(values: pa.Array) -> pa.Array:
    """Signs that tell categories apart stay: A+ and A-, <5 and >5, -1 and 1."""
    values = substitute(values, r"^(-?)0+(\d+(?:\.\d+)?)$", r"\1\2")
    values = substitute(values, r"^(-?\d+)\.0+$", r"\1")
    values = substitute(values, r"([^\s])-+([^\s])", r"\1 \2")
    values = substitute(values, r"\s-+\s", " ")
    values = substitute(space_punctuation(values, keep="+-<>*#'"), r" +([+-])$", r"\1")
    words = Words.split(values, keep="+-<>*#").join()
    return without(words, pc.match_substring_regex(words, r"^[-*# ]*$"))
