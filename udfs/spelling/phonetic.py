"""Phonetic similarity: the weighted mean of StringSim over seven ever coarser forms of a word.

A language is a file in `languages/`. Its `rules` turn a word into phonemes, one character each,
and its `merges` list the consonants that are easily taken for one another.
"""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from udfs.spelling.similarity import code_points, string_sim

# Word, unaccented word, phonemes, vowels, consonants, and consonants merged finely and coarsely.
FORM_WEIGHTS = tuple(weight / 16 for weight in (1, 2, 5, 1, 3, 2, 2))

_FOLDER = files("udfs.spelling") / "languages"
LANGUAGES = tuple(sorted(file.name.removesuffix(".toml") for file in _FOLDER.iterdir()))

_ACCENTS = re.compile("[\u0300-\u036f]")
_VOWELS = re.compile("[aeiou]")


@dataclass(frozen=True)
class _Language:
    letters: dict[int, str]
    rules: tuple[tuple[re.Pattern[str], str], ...]
    merges: tuple[dict[int, str], ...]


def without_accents(text: str) -> str:
    """Only accents go: the vowel signs of Indic scripts, for one, are part of the spelling."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def phonetic_forms(word: str, language: str) -> tuple[str, ...]:
    """The forms of a word, in the order of `FORM_WEIGHTS`. Some may be empty.

    >>> phonetic_forms("Coração", "pt")
    ('coração', 'coracao', 'korasao', 'oaao', 'krs', 'kls', 'plf')
    """
    sounds = _load(language)
    word = unicodedata.normalize("NFC", word.lower())
    phonemes = without_accents(word.translate(sounds.letters))
    for pattern, replacement in sounds.rules:
        phonemes = pattern.sub(replacement, phonemes)
    vowels, consonants = "".join(_VOWELS.findall(phonemes)), _VOWELS.sub("", phonemes)
    merged = (consonants.translate(merge) for merge in sounds.merges)
    return (word, without_accents(word), phonemes, vowels, consonants, *merged)


def phonetic_similarity(a: str, b: str, language: str) -> float:
    """Symmetric similarity in [0, 1] of the sounds of two words.

    >>> round(phonetic_similarity("fluoxetina", "fluozetina", "pt"), 3)
    0.976
    """
    forms = zip(FORM_WEIGHTS, phonetic_forms(a, language), phonetic_forms(b, language), strict=True)
    return sum(weight * string_sim(code_points(x), code_points(y)) for weight, x, y in forms)


@cache
def _load(language: str) -> _Language:
    if language not in LANGUAGES:
        raise ValueError(f"Expected a language among {', '.join(LANGUAGES)}; got {language!r}.")
    table = tomllib.loads((_FOLDER / f"{language}.toml").read_text("utf-8"))
    return _Language(
        letters=str.maketrans(table["letters"]),
        rules=tuple((re.compile(pattern), sound) for pattern, sound in table["rules"]),
        merges=tuple(
            {ord(consonant): group[0] for group in groups for consonant in group}
            for groups in table["merges"]
        ),
    )
