from datetime import date, timedelta

import pyarrow as pa
import pytest

from udfs.clean import Cleaning, clean

DAYS = [date(1931, 1, 1) + timedelta(days) for days in range(0, 35_000, 37)]


def cleaned(values, **options):
    return clean(pa.array(values), Cleaning("date", **options)).to_pylist()


@pytest.mark.parametrize(
    "spelling",
    "%Y-%m-%d|%Y%m%d|%Y/%m/%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%y|%d%m%Y|%m%d%Y|%d-%b-%y|%d%b%Y|"
    "%A, %B %d, %Y|%Y-%m-%dT%H:%M:%SZ|%m/%d/%Y %I:%M %p|%Y年%m月%d日".split("|"),
)
def test_dates_written_by_strftime_are_read_back(spelling):
    texts = [day.strftime(spelling) for day in DAYS]
    expected = [day.isoformat() for day in DAYS]
    assert cleaned(texts, day_first=spelling.startswith("%d")) == expected
    assert cleaned(texts, date_format=spelling) == expected


def test_a_spreadsheets_day_numbers():
    numbers = [str((day - date(1899, 12, 30)).days) for day in DAYS]
    assert cleaned(numbers, date_format="spreadsheet") == [day.isoformat() for day in DAYS]
    odd = {"1": "1900-01-01", "29251.75": "1980-01-31", "1850-02-03": "1850-02-03", "0": None}
    assert cleaned(list(odd), date_format="spreadsheet") == list(odd.values())


def test_impossible_dates_keep_their_digits_and_zeros_are_missing():
    values = ["19800131", "19800230", "18522101", "00000000", "soon"]
    expected = ["1980-01-31", "1980-02-30", "1852-21-01", None, None]
    assert cleaned(values, date_format="YYYYMMDD") == cleaned(values) == expected


def test_a_format_admits_only_itself_and_typed_dates():
    values = ["1/2/1980", "1980-02-01", "19800201"]
    assert cleaned(values, date_format="DD/MM/YYYY") == ["1980-02-01", "1980-02-01", None]
    with pytest.raises(ValueError, match="one year, month and day"):
        Cleaning("date", date_format="MM/YYYY")
