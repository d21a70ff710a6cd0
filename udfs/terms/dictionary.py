"""Terms as sequences of folded words."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import pyarrow as pa

from udfs.terms.words import LONGEST_WORD, fold, split

MOST_WORDS = 60  # in a term, so that its punctuation fits in one integer
SHORTEST_MISSPELT = 5  # one slip turns a shorter word into too many others


@dataclass(frozen=True)
class Phrase:
    """One way to write a term."""

    term: str
    words: tuple[str, ...]
    punctuated: tuple[bool, ...]  # may punctuation stand before each word?


@dataclass(frozen=True)
class Dictionary:
    """The terms to find, sorted by their words, and the words that are never misspellings."""

    phrases: tuple[Phrase, ...]
    words: tuple[str, ...]  # of all phrases, sorted
    correct: frozenset[str]  # those words and the ordinary ones
    language: str

    @classmethod
    def of(cls, terms: Iterable[str], language: str, ordinary: Iterable[str] = ()) -> "Dictionary":
        """Terms with the same words count as one, named by the first in sorted order."""
        phrases: dict[tuple[str, ...], Phrase] = {}
        for phrase in read_phrases(sorted({term.strip() for term in terms})):
            first = phrases.get(phrase.words, phrase)
            either = tuple(map(max, first.punctuated, phrase.punctuated))
            phrases[phrase.words] = Phrase(first.term, phrase.words, either)
        words = sorted({word for key in phrases for word in key})
        if not words:
            raise ValueError("the dictionary is empty: no term holds a letter or digit.")
        if max(map(len, phrases)) > MOST_WORDS or max(map(len, words)) > LONGEST_WORD:
            raise ValueError(
                f"a term is past the limit of {MOST_WORDS} words, or {LONGEST_WORD} letters a word."
            )
        correct = frozenset([*words, *(fold(word.strip()) for word in ordinary)])
        return cls(tuple(phrases[key] for key in sorted(phrases)), tuple(words), correct, language)

    def may_be_misspelt(self, word: str) -> bool:
        """Whether a folded word of a note could be a slip for something else."""
        return long_enough(word) and word not in self.correct


def long_enough(word: str) -> bool:
    """Short words and numbers match only exactly."""
    return len(word) >= SHORTEST_MISSPELT and not word.isdigit()


def read_phrases(texts: list[str]) -> list[Phrase]:
    """Each text that holds a word, split as notes are."""
    words = split(pa.array(texts, pa.large_string()))
    rows = zip(
        words.places.note.tolist(),
        map(fold, words.text.to_pylist()),
        words.places.after_punctuation.tolist(),
        strict=True,
    )
    phrases = []
    for index, group in groupby(rows, key=lambda row: row[0]):
        _, folded, punctuated = zip(*group, strict=True)
        phrases.append(Phrase(texts[index], folded, punctuated))
    return phrases
