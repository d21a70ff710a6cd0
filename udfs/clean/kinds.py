"""What cleaning means for each type of field."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean import codes, dates, numbers
from udfs.clean.lexicon import Edits, lexicon
from udfs.clean.parts import check_part, part, plain_name
from udfs.clean.text import fold, substitute, without
from udfs.clean.words import Words

# What programs write for a missing value. The bare words are also names and categories.
NO_VALUE = ("N/A", "#N/A", "<NA>", "\\N", "(NULL)", "<NULL>", "#VALUE!", "#REF!", "#NAME?")
NO_VALUE_WORDS = ("NA", "NaN", "None", "Null", "Unknown")
NEVER_A_WORD = {"identifier", "house_number", "street", "address", "postcode", "email", "initial"}


@dataclass(frozen=True)
class Cleaning:
    """How to clean one column. A setting that cannot work raises ValueError."""

    kind: str = "text"
    date_format: str | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()  # placeholders, raw or cleaned
    part: str | None = None  # such as "name.surname", taken before cleaning
    words: Edits = ()  # (word or phrase, what to write instead), over the package's tables
    decimal: str | None = None  # "." or ","

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f'there is no type "{self.kind}"; the types are {", ".join(KINDS)}')
        if self.decimal not in (None, ".", ","):
            raise ValueError('the decimal sign must be "." or ","')
        if self.date_format:
            dates.format_pattern(self.date_format)
        if self.part:
            check_part(*self.part.partition(".")[::2])


Cleaner = Callable[[pa.Array, Cleaning], pa.Array]


def _words(values: pa.Array, cleaning: Cleaning, *tables: str, apart: str = "") -> pa.Array:
    words = Words.split(values, apart=apart)
    if tables or cleaning.words:
        table = lexicon(tables, cleaning.words)
        words = words.group(table).standardise(table)
    return words.join()


def _initial(values: pa.Array, cleaning: Cleaning) -> pa.Array:
    return pc.utf8_slice_codeunits(_words(values, cleaning), 0, 1)


def _business_name(values: pa.Array, cleaning: Cleaning) -> pa.Array:
    names = _words(pc.replace_substring(values, "+", "&"), cleaning, "business", apart="&")
    return substitute(names, r"^THE | THE$|^&$", "")


def _street(values: pa.Array, cleaning: Cleaning) -> pa.Array:
    return _words(values, cleaning, "address")


def _plain(cleaner: Callable[[pa.Array], pa.Array]) -> Cleaner:
    """A cleaner with no settings of its own, whose output a user's words may replace."""

    def edited(values: pa.Array, cleaning: Cleaning) -> pa.Array:
        cleaned = cleaner(values)
        if not cleaning.words:
            return cleaned
        old, new = (cleaner(fold(pa.array(side))) for side in zip(*cleaning.words, strict=True))
        places = pc.index_in(cleaned, old, skip_nulls=True)
        return pc.if_else(places.is_valid(), new.take(places), cleaned)

    return edited


KINDS: dict[str, Cleaner] = {
    "given_name": _words,
    "surname": _words,
    "full_name": lambda values, cleaning: _words(plain_name(values, cleaning.words), cleaning),
    "business_name": _business_name,
    "initial": _initial,
    "date": lambda values, c: dates.date(values, c.date_format, c.day_first),
    "year": _plain(numbers.year),
    "number": lambda values, cleaning: numbers.number(values, cleaning.decimal),
    "category": _plain(codes.category),
    "identifier": _plain(codes.identifier),
    "house_number": _plain(codes.house_number),
    "street": _street,
    "address": _street,
    "city": lambda values, cleaning: _words(values, cleaning, "city"),
    "postcode": _plain(codes.postcode),
    "phone": _plain(codes.phone),
    "email": _plain(codes.email),
    "text": _words,
    "coordinates": _plain(numbers.coordinates),
}


def clean(values: pa.Array, cleaning: Cleaning) -> pa.Array:
    """Each value in its standard form, or null if nothing usable is left.

    >>> clean(pa.array(["O'Brien-Núñez", "Null", " - "]), Cleaning("surname")).to_pylist()
    ['OBRIEN NUNEZ', 'NULL', None]
    """
    raw, cleaned = _placeholders(cleaning)
    folded = fold(values)
    result = _standardise(without(folded, pc.is_in(folded, raw)), cleaning)
    return without(result, pc.is_in(result, cleaned))


def is_placeholder(values: pa.Array, cleaning: Cleaning) -> pa.Array:
    """Of values that cleaning left missing, those that were meant so and not just unreadable.

    >>> dates = Cleaning("date", missing=("1900-01-01",))
    >>> is_placeholder(pa.array(["1 Jan 1900", "unknown", "31/31"]), dates).to_pylist()
    [True, True, False]
    """
    raw, cleaned = _placeholders(replace(cleaning, missing=cleaning.missing + NO_VALUE_WORDS))
    folded = fold(values)
    listed = cleaned.filter(pc.not_equal(cleaned, ""))
    return pc.or_(pc.is_in(folded, raw), pc.is_in(_standardise(folded, cleaning), listed))


def _standardise(folded: pa.Array, cleaning: Cleaning) -> pa.Array:
    if cleaning.part:
        parser, _, name = cleaning.part.partition(".")
        folded = part(folded, parser, name, cleaning.words)
    return KINDS[cleaning.kind](folded, cleaning)


@lru_cache(maxsize=256)
def _placeholders(cleaning: Cleaning) -> tuple[pa.Array, pa.Array]:
    """The values that count as missing before cleaning, and after."""
    usual = NO_VALUE + (NO_VALUE_WORDS if cleaning.kind in NEVER_A_WORD else ())
    declared = fold(pa.array(cleaning.missing, pa.string()))
    cleaned = _standardise(declared, replace(cleaning, part=None))
    if cleaning.kind == "initial":  # "Unknown" must not take every U with it
        cleaned = cleaned.filter(pc.equal(cleaned, Words.split(declared).join()))
    return pa.concat_arrays([declared, fold(pa.array(usual))]), pa.concat_arrays(
        [cleaned, pa.array([""])]
    )
