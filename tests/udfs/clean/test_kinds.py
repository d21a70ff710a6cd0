import pickle
import re

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from udfs.clean import KINDS, PARTS, Cleaning, clean


def cleaned(values, kind, **options):
    return clean(pa.array(values, pa.string()), Cleaning(kind, **options)).to_pylist()


@pytest.mark.parametrize(
    ("kind", "standard", "spellings"),
    [
        ("surname", "OBRIEN NUNEZ", ["O'Brien-Núñez", " o\u2019brien\xa0 nun\u0303ez\t"]),
        ("surname", "NA", ["NA", "Na"]),
        ("surname", "NULL", ["Null"]),
        ("surname", "STRAUSS", ["Strauß", "Strau\u200bss"]),
        ("surname", "ΝΙΚΟΣ", ["Νίκος"]),
        ("given_name", "C M", ["C.M.", "c. m."]),
        ("full_name", "JOHN A SMITH JR", ["SMITH, John A, Jr.", "Mr John A. Smith Junior"]),
        ("business_name", "SMITH & SON LLC", ["The Smith and Sons, L.L.C."]),
        ("address", "5 NW MAIN ST BX 3", ["5 North West Main Street, P.O. Box 3"]),
        ("city", "ST LOUIS", ["Saint Louis", "St. Louis"]),
        ("postcode", "02134", ["02134-1234", "02134"]),
        ("postcode", "W1T7AQ", ["w1t 7aq"]),
        ("identifier", "0123", ["0-123", "0123.0", "\u0660\u0661\u0662\u0663"]),
        ("phone", "2125550100", ["+1 (212) 555-0100", "1-212-555-0100 ext. 4", "212.555.0100"]),
        ("phone", "2079460958", ["+44 (0)20 7946 0958", "020 7946 0958", "Tel: 0044 2079460958"]),
        ("email", "A.B@EXAMPLE.ORG", ["Ann <a.b@example.org>", "mailto:A.B@example.org "]),
        ("house_number", "12A", ["12 a", "No. 12-A", "012A"]),
        ("house_number", "120", ["120.0", "1.2E+02", "1,200000e+02"]),
        ("house_number", "1453", ["1,453", "1.453", "1\xa0453"]),
        ("identifier", None, ["1.23E+11", "1E+11", "000"]),
        ("initial", None, ["NA", "NULL"]),
        ("category", "4", ["04", "4", "4.0"]),
        ("category", "A-", ["a-", "A -", "A\u2212"]),
        ("number", "-1234.5", ["-1,234.50", "-1.234,5", "(1 234.5)", "-$1234.5", "-1.2345e3"]),
        ("year", "1980", ["1980", "1980.0", "1980-05-03", "3/5/1980", "3.5.1980", "19800503"]),
        ("coordinates", "51.5 -0.12", ["51.50, -0.12", "51.5°N 0.12°W", "POINT(-0.12 51.5)"]),
    ],
)
def test_spellings_agree(kind, standard, spellings):
    assert cleaned(spellings, kind) == [standard] * len(spellings)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("surname", ["李", "黎", "理", "किरण", "करण"]),
        ("category", ["A+", "A-", "A", "<5", ">5", "-5", "5"]),
        ("house_number", ["12-14", "1214"]),
    ],
)
def test_different_values_stay_apart(kind, values):
    assert len(set(cleaned(values, kind)) - {None}) == len(values)


@pytest.mark.parametrize("kind", KINDS)
def test_blanks_are_missing(kind):
    assert cleaned(["", "  ", None, "-", "#N/A"], kind) == [None] * 5


def test_declared_placeholders_are_missing_however_spelt():
    dates = ["1900-01-01", "1 Jan 1900", "1900-01-02"]
    assert cleaned(dates, "date", missing=("1900-01-01",)) == [None, None, "1900-01-02"]
    assert cleaned(["unknown", "U"], "initial", missing=("Unknown",)) == [None, "U"]


def test_a_users_words_override_the_tables():
    words = (("Straße", "Street"), ("North", "North"), ("the old", ""))
    assert cleaned(["The Old North Straße"], "street", words=words) == ["NORTH ST"]
    assert cleaned(["5 Berg Straße"], "street", words=words, part="address.street_type") == ["ST"]
    assert cleaned(["Male", "f", None], "category", words=(("male", "M"),)) == ["M", "F", None]


def test_a_stated_decimal_sign():
    assert cleaned(["1.234", "1,234"], "number", decimal=",") == ["1234", "1.234"]


def test_settings_travel_and_are_checked():
    cleaning = Cleaning("surname", part="name.surname")
    assert pickle.loads(pickle.dumps(cleaning)) == cleaning
    with pytest.raises(ValueError, match=r"name\.surname"):
        Cleaning("surname", part="name.last")


CLEANINGS = [Cleaning(kind) for kind in KINDS] + [
    Cleaning("text", part=f"{parser}.{part}") for parser in PARTS for part in PARTS[parser]
]
PIECES = [
    *"-,.#/ '(\n\0é",
    "P ",
    "O ",
    "BOX ",
    "N ",
    "W ",
    "ST ",
    "12",
    "1980",
    "DR ",
    "CT ",
    "JR ",
]
TEXTS = st.none() | st.text(max_size=8) | st.lists(st.sampled_from(PIECES)).map("".join)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(TEXTS, min_size=5, max_size=20))
def test_output_is_tidy_and_independent_of_neighbours(values):
    for cleaning in CLEANINGS:
        together = clean(pa.array(["x", *values], pa.large_string())[1:], cleaning).to_pylist()
        backwards = clean(pa.array(values[::-1], pa.string()), cleaning).to_pylist()
        assert together == backwards[::-1]
        for value in set(together) - {None}:
            assert re.fullmatch(r"[^\0- \x7f]+( [^\0- \x7f]+)*", value)
