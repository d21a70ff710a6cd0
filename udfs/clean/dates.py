"""Dates in their usual spellings, or in a stated format, as YYYY-MM-DD."""

import re
from dataclasses import astuple, dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean.text import fold, from_bytes, where, without

LATEST_YEAR = 2029  # of the century that two-digit years fall in
SPREADSHEET = "spreadsheet"  # the format of day numbers, such as 29251 for 31 January 1980
DAY_NUMBER = r"^(-?[1-9]\d{0,4})(?:[.,]\d+)?$"
MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()

GAP = r"[-/.,_ ]+"
DAY = r"(?P<day>\d\d?)(?:ST|ND|RD|TH)?"
MONTH = r"(?P<month>\d\d?)"
NAME = rf"(?P<month>{'|'.join(MONTHS)})[A-Z]*"
YEAR = r"(?P<year>\d{4})"
ANY_YEAR = r"'?(?P<year>\d{4}|\d\d)"
WEEKDAY = r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*[., ]+)?"
TIME = r"(?:(?:[T:]|,? +(?:AT )?)\d\d?[:.]\d\d[-+:.,/\w ]*|T\d{4,6}Z?|Z|[+-]\d\d:\d\d|\.)?"

ISO = rf"{YEAR}-(?P<month>\d\d)-(?P<day>\d\d)"
# "first" and "second" are a day and a month in an order that the value itself may not tell.
SPELLINGS = (
    rf"{YEAR}{GAP}{MONTH}{GAP}{DAY}",
    rf"{WEEKDAY}(?P<first>\d\d?){GAP}(?P<second>\d\d?){GAP}{ANY_YEAR}",
    # No month is 18, 19 or 20, so these eight digits cannot start with the year.
    r"(?P<first>[0-3]?\d)(?P<second>0\d|1[0-2])(?P<year>(?:18|19|20)\d\d)",
    r"(?P<first>0?\d|1[0-2])(?P<second>[0-3]\d)(?P<year>(?:18|19|20)\d\d)",
    rf"{YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{6}}|\.0)?",
    rf"{WEEKDAY}{DAY}(?: OF)?(?:{GAP})?{NAME}(?:{GAP})?{ANY_YEAR}",
    rf"{WEEKDAY}{NAME}(?:{GAP})?{DAY}{GAP}{ANY_YEAR}",
    rf"{YEAR}(?:{GAP})?{NAME}(?:{GAP})?{DAY}",
    rf"{YEAR}[年년] ?{MONTH}[月월] ?{DAY}[日일]?",
)

FORMAT_TOKEN = re.compile(r"%-?[A-Z]|Y+|MONTH|MON|M+|D+|.")
FORMAT_TIME = re.compile(r"[ T']*(?:%-?[HIT]|HH).*", re.IGNORECASE)
FORMAT_PARTS = {
    **dict.fromkeys(["YYYY", "%Y"], YEAR),
    **dict.fromkeys(["MM", "M", "%M", "%-M"], MONTH),
    **dict.fromkeys(["DD", "D", "%D", "%-D", "%E"], DAY),
    **dict.fromkeys(["MMM", "MMMM", "MON", "MONTH", "%B"], NAME),
    "YY": r"(?P<year>\d\d)",
    "%A": "[A-Z]+",
}


@cache
def format_pattern(date_format: str) -> str:
    """The regular expression for a format such as DD/MM/YYYY or %d.%m.%y."""
    if date_format == SPREADSHEET:
        return ISO
    date_part = FORMAT_TIME.sub("", date_format).replace("%y", "YY").replace("%F", "%Y-%m-%d")
    tokens = FORMAT_TOKEN.findall(date_part.upper())
    pattern = "".join(
        FORMAT_PARTS.get(token) or (GAP if re.match(GAP, token) else re.escape(token))
        for token in tokens
    ).replace(GAP + GAP, GAP)
    if sorted(re.findall(r"<(\w+)>", pattern)) != ["day", "month", "year"]:
        raise ValueError(
            f'the date format "{date_format}" needs one year, month and day, '
            'as in "DD/MM/YYYY" or "%Y%m%d"'
        )
    if GAP not in pattern and NAME not in pattern:  # only their widths tell the parts apart
        pattern = pattern.replace(r"\d\d?", r"\d\d")
    return pattern


def _integers(texts: pa.Array) -> np.ndarray:
    if len(texts) and texts[0].as_py().isalpha():
        return pc.index_in(texts, pa.array(MONTHS)).to_numpy() + 1
    return texts.cast(pa.int32()).to_numpy()


@dataclass(frozen=True)
class _Parts:
    """All zeros where a value is unreadable. Where `unordered`, day and month are as written."""

    year: np.ndarray
    month: np.ndarray
    day: np.ndarray
    unordered: np.ndarray

    @classmethod
    def read(cls, values: pa.Array, patterns: tuple[str, ...]) -> "_Parts":
        year, month, day = np.zeros((3, len(values)), np.int32)
        unordered = np.zeros(len(values), bool)
        left = np.flatnonzero(values.is_valid().to_numpy(zero_copy_only=False))
        for pattern in patterns:
            if not len(left):
                break
            whole = f"^{pattern}{TIME}$"
            fits = pc.match_substring_regex(values.take(left), whole).to_numpy(zero_copy_only=False)
            rows, left = left[fits], left[~fits]
            found = pc.extract_regex(values.take(rows), whole)
            open_order = "<first>" in pattern
            unordered[rows] = open_order
            day[rows] = _integers(found.field("first" if open_order else "day"))
            month[rows] = _integers(found.field("second" if open_order else "month"))
            years = _integers(found.field("year"))
            short = pc.binary_length(found.field("year")).to_numpy() == 2
            short &= (years | month[rows] | day[rows]) > 0
            year[rows] = np.where(short, LATEST_YEAR - (LATEST_YEAR - years) % 100, years)
        return cls(year, month, day, unordered)

    @property
    def only_day_first(self) -> np.ndarray:
        return self.unordered & (self.day > 12) & (self.day <= 31) & (self.month <= 12)

    @property
    def only_month_first(self) -> np.ndarray:
        return self.unordered & (self.month > 12) & (self.month <= 31) & (self.day <= 12)


def _from_day_numbers(values: pa.Array) -> pa.Array:
    days = _integers(pc.replace_substring_regex(values, DAY_NUMBER, r"\1"))
    # Excel counts a 29 February 1900, so its first days are one later than the rest imply.
    dates = np.datetime64("1899-12-30") + days + ((days > 0) & (days < 60))
    return pa.array(dates).cast(pa.string())


def date(values: pa.Array, date_format: str | None, day_first: bool | None) -> pa.Array:
    """An impossible month or day keeps its digits: it is usually a slip in a single part."""
    if date_format == SPREADSHEET:
        values = where(values, pc.match_substring_regex(values, DAY_NUMBER), _from_day_numbers)
    # Typed dates arrive in ISO form, whatever format the text of another source has.
    patterns = (format_pattern(date_format), ISO) if date_format else SPELLINGS
    parts = _Parts.read(values, patterns)
    swap = parts.unordered & ~parts.only_day_first if day_first is False else parts.only_month_first
    month, day = np.where(swap, parts.day, parts.month), np.where(swap, parts.month, parts.day)
    packed = parts.year * 10_000 + month * 100 + day
    text = np.full((len(values), 10), ord("-"), np.uint8)
    for power, column in enumerate((9, 8, 6, 5, 3, 2, 1, 0)):
        text[:, column] = packed // 10**power % 10 + ord("0")
    dates = from_bytes(text.ravel(), np.arange(len(values) + 1) * 10)
    return without(dates, pa.array(packed == 0))


@dataclass(frozen=True)
class DateEvidence:
    """Counts of the values that end in their year, such as 03/04/1980. They add up over chunks."""

    day_first: int = 0  # readable only that way
    month_first: int = 0
    ambiguous: int = 0  # what they mean depends on the order
    impossible: int = 0  # those of the ambiguous that are a date in neither order

    def __add__(self, other: "DateEvidence") -> "DateEvidence":
        return DateEvidence(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def date_evidence(values: pa.Array, counts: np.ndarray | None = None) -> DateEvidence:
    """What raw values say of their order. Give `counts` of distinct values to count records."""
    parts = _Parts.read(fold(values), SPELLINGS)
    day_first, month_first = parts.only_day_first, parts.only_month_first
    ambiguous = parts.unordered & ~day_first & ~month_first & (parts.day != parts.month)
    impossible = ambiguous & (np.maximum(parts.day, parts.month) > 12)
    weights = np.ones(len(values), np.int64) if counts is None else np.asarray(counts)
    kinds = (day_first, month_first, ambiguous, impossible)
    return DateEvidence(*(int(weights[kind].sum()) for kind in kinds))
