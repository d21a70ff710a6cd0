import pyarrow as pa
import pytest

from udfs.clean import PARTS, Cleaning, clean, part


def parts_of(text, parser):
    found = {name: part(pa.array([text]), parser, name)[0].as_py() for name in PARTS[parser]}
    return {name: value for name, value in found.items() if value}


def standard(text, kind, part=None):
    return clean(pa.array([text]), Cleaning(kind, part=part))[0].as_py()


def test_winklers_personal_name():
    assert parts_of("Doctor John J. Smith, M.D.", "name") == {
        "title": "DR",
        "given": "JOHN",
        "middle": "J",
        "forenames": "JOHN J",
        "surname": "SMITH",
        "suffix": "MD",
    }


@pytest.mark.parametrize(
    ("text", "whole", "parts"),
    [
        ("Smith Dairy Farm", "SMITH DRY FRM", {"name": "SMITH", "trade": "DRY FRM"}),
        (
            "Smith & Son Enterprises",
            "SMITH & SON ENTP",
            {"name": "SMITH", "family": "SON", "trade": "ENTP"},
        ),
    ],
)
def test_winklers_business_names(text, whole, parts):
    assert standard(text, "business_name") == whole
    assert parts.items() <= parts_of(text, "business").items()


@pytest.mark.parametrize(
    ("text", "whole", "parts"),
    [
        (
            "16 West Main Street, Apartment 16",
            "16 W MAIN ST APT 16",
            {
                "house_number": "16",
                "predirection": "W",
                "street_name": "MAIN",
                "street_type": "ST",
                "unit": "16",
            },
        ),
        ("Rural Route 2, Box 215", "RR 2 BX 215", {"rural_route": "2", "box": "215"}),
        (
            "Fuller Building, Suite 405",
            "FULLER BLDG SUITE 405",
            {"building": "FULLER", "unit": "405"},
        ),
        (
            "14588 Highway 16 West",
            "14588 HWY 16 W",
            {"house_number": "14588", "street_name": "HWY 16", "postdirection": "W"},
        ),
    ],
)
def test_winklers_addresses(text, whole, parts):
    assert standard(text, "address") == whole
    found = parts_of(text, "address").keys() - {"street"}
    assert {name: standard(text, "street", f"address.{name}") for name in found} == parts


@pytest.mark.parametrize(
    ("text", "given", "surname"),
    [
        ("SMITH, John A", "JOHN", "SMITH"),
        ("Smith Jr., John", "JOHN", "SMITH"),
        ("Smith J A", "J", "SMITH"),
        ('Robert "Bob" Lloyd-Jones III', "ROBERT", "LLOYD JONES"),
        ("Maria de la Cruz", "MARIA", "DE LA CRUZ"),
        ("Van Nguyen", "VAN", "NGUYEN"),
        ("Mrs Van Dyke", None, "VAN DYKE"),
        (", Ann", "ANN", None),
        ("Lord, Ann", "ANN", "LORD"),
    ],
)
def test_a_full_name_meets_split_names(text, given, surname):
    assert standard(text, "given_name", "name.given") == given
    assert standard(text, "surname", "name.surname") == surname


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Flat 2, 14 High Street, Leeds LS1 4AB", "14|HIGH STREET|2|LEEDS|LS1 4AB"),
        ("Rose Cottage, Mill Lane, St Albans, Herts, AL13XY, UK", "|MILL LANE||ST ALBANS|AL13XY"),
        ("221B Baker St London NW1 6XE", "221B|BAKER ST||LONDON|NW1 6XE"),
        ("7 St Johns Road\nBath", "7|ST JOHNS ROAD||BATH|"),
        ("6 Kingsway", "6|KINGSWAY|||"),
        ("9 Elm Ct #4, Hartford, CT 06103", "9|ELM CT|4|HARTFORD|06103"),
        ("12 Oak Ct 06103", "12|OAK CT|||06103"),
        ("350 5th Ave New York NY 10118", "350|5TH AVE||NEW YORK|10118"),
        ("40 N Wells Chicago IL", "40|N WELLS||CHICAGO|"),
        ("PO Box 12345", "||||"),
    ],
)
def test_us_and_uk_addresses(text, expected):
    found = parts_of(text, "address")
    names = ("house_number", "street", "unit", "city", "postcode")
    assert "|".join(found.get(name, "") for name in names) == expected
