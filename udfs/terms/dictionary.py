"""Terms as sequences of folded words."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import pyarrow as pa
from spellchecker import SpellChecker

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
    presumed: frozenset[str] = frozenset()  # taken to be correct, unless listed as variants

    @classmethod
    def of(
        cls, terms: Iterable[str], language: str, ordinary: Iterable[str] | None = None
    ) -> "Dictionary":
        """Terms with the same words count as one, named by the first in sorted order.

        Without `ordinary` words, those of a spelling checker for the language stand in.
        """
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
        correct = frozenset([*words, *(fold(word.strip()) for word in ordinary or ())])
        presumed = _words_of(language) if ordinary is None else frozenset()
        in_order = tuple(phrases[key] for key in sorted(phrases))
        return cls(in_order, tuple(words), correct, language, presumed)

    def may_be_misspelt(self, word: str) -> bool:
        """Whether a folded word of a note could be a slip for something else."""
        return self.may_be_variant(word) and word not in self.presumed

    def may_be_variant(self, word: str) -> bool:
        """Whether a folded word counts as a misspelling once it is listed as one."""
        return long_enough(word) and word not in self.correct


@cache
def _words_of(language: str) -> frozenset[str]:
    known = language in SpellChecker.languages()
    return frozenset(map(fold, SpellChecker(language).word_frequency.keys() if known else ()))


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
