"""The field types: how each is read and compared, and what it says about a person."""

from dataclasses import dataclass
from enum import Enum


class Role(Enum):
    PERSONAL = "personal"  # tells apart the members of a household
    FAMILY = "family"  # often shared in a household, and kept after a move
    ADDRESS = "address"  # shared in a household, and changed by a move
    OTHER = "other"


@dataclass(frozen=True)
class FieldType:
    role: Role
    levels: tuple[str, ...] = ()
    reading: str = "text"
    chance: float = 0.005  # of two strangers agreeing: it counts only in inputs of a few records


# A rare spelling beside a common one is a slip. Two common ones (JOAN, JOHN) are often two names.
_SLIPS = ("damerau <= 1 and rare_spelling", "damerau <= 1")
_NAME_STEPS = ("jaro_winkler >= 0.93", "jaro_winkler >= 0.88")
_CODE = ("damerau <= 1",)
_TOKEN_STEPS = tuple(f"tokens >= {bound}" for bound in (0.72, 0.6, 0.47, 0.35))
_WORDS = (*_CODE, "tokens >= 0.85", "jaro_winkler >= 0.94", *_TOKEN_STEPS)

NAME_TYPES = ("given_name", "surname", "full_name", "business_name")
FIELD_TYPES = {
    "given_name": FieldType(
        Role.PERSONAL,
        (
            "initial",
            "nickname and rare_spelling",
            "nickname",
            *_SLIPS,
            "abbreviation",
            "truncation",
            *_NAME_STEPS,
            "shared_word",
            "damerau <= 2 and jaro_winkler >= 0.75",
            "swapped",
            "prefix >= 1",
        ),
    ),
    "surname": FieldType(
        Role.FAMILY,
        (*_SLIPS, "abbreviation", *_NAME_STEPS, "damerau <= 2 and jaro_winkler >= 0.75"),
    ),
    "full_name": FieldType(
        Role.PERSONAL, (*_CODE, "tokens >= 0.95", "abbreviation", "damerau <= 2", *_WORDS[2:])
    ),
    "business_name": FieldType(Role.PERSONAL, (*_WORDS[:3], "abbreviation", *_WORDS[3:])),
    "initial": FieldType(Role.OTHER, chance=0.1),
    "date": FieldType(
        Role.PERSONAL,
        (
            "day_month_swap",
            "first_of_january",
            "same_birthday and years <= 1",
            "same_birthday and damerau <= 1",
            "damerau <= 1",
            "date_parts >= 2 and years <= 0",
            "years <= 2",
            "years <= 12",
        ),
        "date",
    ),
    "year": FieldType(
        Role.PERSONAL,
        ("difference <= 1", "difference <= 3", "difference <= 12"),
        "number",
        chance=0.02,
    ),
    "number": FieldType(
        Role.OTHER,
        ("difference <= 1", "difference <= 2", "percent <= 5", "percent <= 20"),
        "number",
        0.1,
    ),
    "category": FieldType(Role.OTHER, chance=0.4),
    "identifier": FieldType(Role.PERSONAL, (*_CODE, "damerau <= 2")),
    "house_number": FieldType(Role.ADDRESS, _CODE),
    "street": FieldType(
        Role.ADDRESS, (*_SLIPS, "damerau <= 2", "abbreviation", "jaro_winkler >= 0.92")
    ),
    "address": FieldType(Role.ADDRESS, (*_WORDS[:3], "abbreviation", *_WORDS[3:])),
    "city": FieldType(Role.ADDRESS, (*_SLIPS, "damerau <= 2", "abbreviation"), chance=0.1),
    "postcode": FieldType(Role.ADDRESS, (*_SLIPS, "prefix >= 3")),
    "coordinates": FieldType(Role.ADDRESS, ("km <= 0.1", "km <= 1", "km <= 10"), "coordinates"),
    "phone": FieldType(Role.ADDRESS, _CODE),
    "email": FieldType(Role.PERSONAL, (*_CODE, "damerau <= 2")),
    "text": FieldType(Role.OTHER, _WORDS),
}
