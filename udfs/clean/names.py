"""The grammars of personal and business names."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa

from udfs.clean.lexicon import Edits, lexicon
from udfs.clean.shapes import IGNORED, Grammar, letters_by_pattern, letters_by_role
from udfs.clean.text import substitute
from udfs.clean.words import Words

# Shapes are in small letters ("w" is any other word), and labels in capitals.
NAME_ROLES = {
    "title": "t",
    "generation": "j",
    "degree": "q",
    "degree_or_initials": "m",
    "particle": "p",
}
NAME_PATTERNS = {",": ",", "i": "[A-Z]"}
NAME_PARTS = {
    "title": "T",
    "given": "G",
    "middle": "M",
    "forenames": "GM",
    "surname": "S",
    "suffix": "JQ",
}
BUSINESS_ROLES = {"legal_form": "l", "family": "f", "connective": "c", "trade": "t"}
BUSINESS_PARTS = {"name": "N", "family": "F", "trade": "T", "legal_form": "L", "core": "NFT&"}


def _split_name(folded: pa.Array) -> Words:
    """Asides go: Robert "Bob" Smith (deceased). A double name stays one word."""
    names = substitute(folded, r'(\S\s*)(?:\([^)]*\)|"[^"]*")', r"\1 ")
    return Words.split(substitute(names, r"\s+-[-\s]*|-[-\s]+|^-+|-+$", "-"), keep="-", apart=",")


def _name_letters(vocabulary: pa.Array, edits: Edits) -> np.ndarray:
    letters = letters_by_pattern(vocabulary, NAME_PATTERNS)
    return letters_by_role(vocabulary, lexicon(("name",), edits), NAME_ROLES, letters)


@lru_cache(maxsize=1 << 14)
def label_name(shape: str) -> str:
    """Titles and suffixes are set aside; a comma between what remains follows the surname.

    >>> label_name("twiw,m"), label_name("w,wi"), label_name("wppw")
    ('TGMS.Q', 'S.GM', 'GSSS')
    """
    labels = [IGNORED] * len(shape)
    places = [place for place, letter in enumerate(shape) if letter != ","]
    while len(places) > 1 and shape[places[0]] == "t" and shape[places[0] + 1] != ",":
        labels[places.pop(0)] = "T"
    titled = "T" in labels
    while len(places) > 1 and shape[places[-1]] in ("jqm" if len(places) > 2 else "q"):
        place = places.pop()
        labels[place] = "J" if shape[place] == "j" else "Q"
    comma = shape.find(",", places[0], places[-1]) if places else -1
    if comma >= 0:
        surname = [place for place in places if place < comma]
        forenames = [place for place in places if place > comma]
        if len(surname) > 1 and shape[surname[-1]] == "j":
            labels[surname.pop()] = "J"
        while len(forenames) > 1 and shape[forenames[0]] in "tj":
            place = forenames.pop(0)
            labels[place] = shape[place].upper()
    elif shape.startswith(","):  # the surname was left blank
        forenames, surname = places, []
    else:
        forenames, surname = _divide(places, "".join(shape[place] for place in places), titled)
    for place in surname:
        labels[place] = "S"
    for rank, place in enumerate(forenames):
        labels[place] = "M" if rank else "G"
    return "".join(labels)


def _divide(places: list[int], shape: str, titled: bool) -> tuple[list[int], list[int]]:
    """The forenames and surname of a name that has no comma."""
    if listed := re.fullmatch(r"(p*w)[im]+", shape):  # Smith J A
        return places[listed.end(1) :], places[: listed.end(1)]
    # Van is a given name in "Van Morrison", but not in "Mr Van Dyke" or "Van der Berg".
    first = 0 if titled or shape.startswith("pp") else 1
    particle = shape.find("p", first)
    start = particle if particle >= 0 else len(shape) - 1
    return places[:start], places[start:]


def _business_letters(vocabulary: pa.Array, edits: Edits) -> np.ndarray:
    letters = letters_by_pattern(vocabulary, {})
    return letters_by_role(vocabulary, lexicon(("business",), edits), BUSINESS_ROLES, letters)


@lru_cache(maxsize=1 << 14)
def label_business(shape: str) -> str:
    """
    >>> label_business("wcftl"), label_business("cwcwcl")
    ('N&FTL', '.N&N.L')
    """
    found = re.fullmatch(r"(c?)(.+?)((?:c?l)*c?)", shape)
    if not found:
        return ""
    article, core, ending = found.groups()
    labels = core.translate(str.maketrans("wlftc", "NNFT&"))
    if "N" not in labels:  # General Motors needs a name too
        labels = labels.replace("T", "N").replace("F", "N")
    return IGNORED * len(article) + labels + ending.replace("c", IGNORED).upper()


NAME = Grammar(
    ("name",),
    _split_name,
    _name_letters,
    label_name,
    NAME_PARTS,
    {"title": "name", "suffix": "name"},
)
BUSINESS = Grammar(
    ("business",),
    lambda folded: Words.split(folded, apart="&"),
    _business_letters,
    label_business,
    BUSINESS_PARTS,
    dict.fromkeys(["family", "trade", "legal_form"], "business"),
)
