"""Parsing by shape: each word gets a letter for its role, and each run of letters is parsed once.

A million addresses have a few thousand shapes, so the rules can be plain Python. "16 West Main
Street" has the shape "ndws", for which a grammar returns a label for each word.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean.lexicon import Edits, Lexicon, lexicon
from udfs.clean.text import bytes_of, from_bytes
from udfs.clean.words import Words

LONGEST_SHAPE = 40  # words; anything longer is prose, and has no parts
IGNORED = "."


@dataclass(frozen=True)
class Parsed:
    words: Words
    labels: np.ndarray  # one byte a word

    def having(self, labels: str) -> np.ndarray:
        wanted = np.zeros(256, bool)
        wanted[list(labels.encode())] = True
        return wanted[self.labels]


def letters_by_pattern(vocabulary: pa.Array, patterns: Mapping[str, str]) -> np.ndarray:
    """For each word, the letter of the first pattern that it matches, or else "w"."""
    letters = np.full(len(vocabulary), ord("w"), np.uint8)
    for letter, pattern in reversed(list(patterns.items())):
        fits = pc.match_substring_regex(vocabulary, f"^(?:{pattern})$")
        letters[fits.to_numpy(zero_copy_only=False)] = ord(letter)
    return letters


def letters_by_role(
    vocabulary: pa.Array, table: Lexicon, roles: Mapping[str, str], otherwise: np.ndarray
) -> np.ndarray:
    places = pc.index_in(vocabulary, table.role_words).fill_null(-1).to_numpy()
    known = np.array([ord(roles.get(role, "\0")) for role in table.roles] + [0], np.uint8)
    letters = known[table.role_codes[places]]
    return np.where(letters > 0, letters, otherwise)


@dataclass(frozen=True)
class Grammar:
    tables: tuple[str, ...]
    split: Callable[[pa.Array], Words]
    letters: Callable[[pa.Array, Edits], np.ndarray]  # for each word of a vocabulary
    label: Callable[[str], str]  # from a shape to its labels
    parts: Mapping[str, str]  # the labels that make up each part
    standardised: Mapping[str, str]  # the table for each part that no field type would abbreviate

    def parse(self, folded: pa.Array, edits: Edits) -> Parsed:
        words = self.split(folded).group(lexicon(self.tables, edits))
        letters = self.letters(words.vocabulary, edits)[words.codes]
        shapes = from_bytes(letters, words.offsets).dictionary_encode()
        labels = [
            self.label(shape) if len(shape) <= LONGEST_SHAPE else IGNORED * len(shape)
            for shape in shapes.dictionary.to_pylist()
        ]
        return Parsed(words, bytes_of(pa.array(labels, pa.string()).take(shapes.indices)))
