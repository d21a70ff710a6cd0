"""The grammar of US and UK addresses."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa

from udfs.clean.lexicon import Edits, lexicon
from udfs.clean.shapes import IGNORED, Grammar, letters_by_pattern, letters_by_role
from udfs.clean.text import substitute
from udfs.clean.words import Words

PATTERNS = {
    ",": ",",
    "#": "#",
    "z": r"\d{5}(?:-?\d{4})?",  # a ZIP code, or a long house number
    "y": r"\d{4}",
    "o": r"\d+(?:ST|ND|RD|TH)",
    "h": r"\d/\d",
    "q": r"\d[A-Z]{2}",  # the second half of a UK postcode
    "n": r"\d.*",
    "j": r"[A-Z]{1,2}\d[A-Z\d]?\d[A-Z]{2}",  # a whole one
    "x": r".*\d.*",
    "i": "[A-Z]",
}
ROLES = {
    "direction": "d",
    "saint_or_street": "t",
    "street_type": "s",
    "place_or_street_type": "v",
    "route": "r",
    "rural_route": "l",
    "box": "b",
    "unit": "u",
    "floor": "f",
    "position": "p",
    "building": "g",
    "ordinal": "o",
    "number": "m",
    "number_sign": "#",
    "care_of": "k",
}
REGION_ROLES = {"state": "e", "county": "a", "country": "c"}
# CT, FL and NE are states only at the end. Their letters are the capitals of their other role.
ALSO_A_STATE = "sfd"
PLAIN = str.maketrans("SFDeaczyqj", "sfdwwwnnnx")

ADDRESS_PARTS = {
    "house_number": "H",
    "street": "ANTB",
    "predirection": "A",
    "street_name": "N",
    "street_type": "T",
    "postdirection": "B",
    "unit": "U",
    "building": "G",
    "box": "X",
    "rural_route": "R",
    "city": "C",
    "state": "E",
    "postcode": "Z",
}

# Each rule labels its named groups and takes what it matches out of play, leaving "|".
ENDINGS = (
    r",*c,*$",
    r"(?:(?<=[eSFD])|(?<=[eSFD],))(?P<Z>[zy]y?),*\|*$",
    r"(?<![b#url])(?P<Z>xq|j|(?<=.)zy?|^z),*\|*$",
    r"(?<=[^nzy])(?P<E>[eF]|(?<=[wv])(?<!^..)(?<!^...)[SD]),*\|+$|(?<=[wveg],)(?P<E2>[eaSFD]),*\|*$",
    r"(?<=[wveg])(?P<E>a),*\|*$|(?<=...[wveg])(?P<E2>[eF]),*$",
)
IDENTIFIER = r"(?:[nx]i(?![wv])|in|[nxim]|d(?![wvo]))"
PHRASES = (
    r"^k[^nb,]*",
    r"l#?(?P<R>[nx])",
    r"b#?(?P<X>[nxi])",
    rf"(?:u#?|(?<=[^r|])#)(?P<U>{IDENTIFIER}(?:d(?=[,|]|$))?)",
    r"(?P<U>o)f|f#?(?P<U2>[nxm])|(?P<U3>p)[fu]+",
    r"(?:^|(?<=[sto,|d]))g#?(?P<G>[nxi])(?=[,|]|$)",
)
START = r"(?:^|(?<=[,|]))"
HOUSE = r"(?<![nx])#?(?P<H>xx|[nxm](?:h|i(?=[dw]))?),?(?P<A>d(?![st](?:[,|d]|$)))?"
AFTER = (
    r"(?P<B>,?d(?=[,|]|$)|d(?=n)|(?<=[st])d)?"
    r"(?P<U>,?[nxp](?=[,|]|$)|[nx](?=w)|i(?=[,|w]|$))?"
)
# The surest reading comes first.
STREETS = (
    r"(?P<N>[wtd]{0,2}r+#?[nxi]|s[nxi](?=[,|]|$))",  # Highway 16, Avenue H
    r"(?P<N>[^,|]+)(?P<T>[st])(?=d?[nxi]?(?:$|[,|]))",
    r"(?P<N>[^,|]+?s?)(?P<T>s|[tr](?!s))",
    r"(?P<N>[^,|]+?v*)(?P<T>v)",
    r"(?P<N>[^,|]+?)(?=d?[nx]?(?:[,|]|$))",
    r"(?P<N>[^,|][nx]?)",
)
NUMBERED = [HOUSE + street + AFTER for street in STREETS]
UNNUMBERED = [rf"{START}(?P<A>d(?![st]))?{street}{AFTER}" for street in STREETS[:3]]
ROOM_FOR_A_CITY = r"(?=.*[wvg])"


class _Labelling:
    def __init__(self, shape: str) -> None:
        self.shape = shape
        self.labels = [IGNORED] * len(shape)

    def take(self, rule: str) -> bool:
        found = re.search(rule, self.shape)
        if not found:
            return False
        for group, text in found.groupdict().items():
            if text and group[0] not in self.labels:  # of two units, the first is the address's
                self.labels[slice(*found.span(group))] = [
                    IGNORED if letter in ",#" else group[0] for letter in text
                ]
        start, end = found.span()
        self.shape = self.shape[:start] + "|" * (end - start) + self.shape[end:]
        return True


@lru_cache(maxsize=1 << 16)
def label_address(shape: str) -> str:
    """From the end inwards, then marked phrases such as units, then the street, then the rest.

    >>> label_address("ndwt,un,w,ez")
    'HANT..U.C.EZ'
    """
    address = _Labelling(shape)
    for rule in ENDINGS:
        address.take(rule)
    address.shape = address.shape.translate(PLAIN)
    for rule in PHRASES:
        while address.take(rule):
            pass
    # A state follows a city, so the street cannot have the last word before it.
    room = ROOM_FOR_A_CITY if "E" in address.labels else ""
    if any(address.take(rule + room) for rule in NUMBERED + UNNUMBERED):
        address.take(r"^(?P<G>[^,|n]+?)g?(?=,*\|)")
    else:
        address.take(r"^[,|]*(?P<G>[^,|n]+)g(?=[,|]|$)")
    if not set(address.labels).isdisjoint("NXREZ"):
        address.take(r"(?P<C>[wvtdgmpu]{0,3}[wvg])[,|]*$")
    if set(address.labels).isdisjoint("NXR"):
        address.take(r"^(?P<H>n)$|^(?P<A>d(?=.))?(?P<N>[^,|]+?)(?P<T>v)?(?=[,|]|$)")
    return "".join(address.labels)


def _split(folded: pa.Array) -> Words:
    """12-14 and 1/2 are single words; other dashes and slashes part words."""
    text = substitute(folded, r"[\n;]", ",")
    text = substitute(text, r"\b(APT|BOX|FLAT|STE|SUITE|UNIT)(\d)", r"\1 \2")
    text = substitute(text, r"(^|\D)[-/]+|[-/]+(\s|$)", r"\1 \2")
    return Words.split(text, keep="-/", apart=",#")


def _letters(vocabulary: pa.Array, edits: Edits) -> np.ndarray:
    forms = letters_by_pattern(vocabulary, PATTERNS)
    roles = letters_by_role(vocabulary, lexicon(("address",), edits), ROLES, forms)
    letters = np.where(forms == ord("n"), forms, roles)  # 1 is surely a number; ONE may be a name
    regions = letters_by_role(vocabulary, lexicon(("region",), edits), REGION_ROLES, letters)
    twofold = (regions == ord("e")) & np.isin(letters, list(ALSO_A_STATE.encode()))
    return np.where(twofold, letters - (ord("a") - ord("A")), regions)


ADDRESS = Grammar(
    ("region", "address"), _split, _letters, label_address, ADDRESS_PARTS, {"state": "region"}
)
