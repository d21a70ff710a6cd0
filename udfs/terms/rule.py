"""When a word counts as a misspelling of another."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from udfs.jit import compiled, hot
from udfs.spelling.phonetic import FORM_WEIGHTS, phonetic_forms
from udfs.spelling.similarity import CodePoints, string_sim
from udfs.terms.trie import Integers, Packed

LEAST_STRING_SIM = 0.6  # the paper's candidates stop here, whatever the thresholds

_WEIGHTS = np.array(FORM_WEIGHTS)
_PHONEMES = 2


class Evidence(NamedTuple):
    """What is known of a pair of words: numbers, or arrays of them for many pairs."""

    string_sim: Any
    phonetic_sim: Any
    edit_share: Any  # edits for each letter of the longer word; a swap of neighbours is one
    same_first_sound: Any


@dataclass(frozen=True)
class Rule:
    """Accept a word that reaches both thresholds, or that is few edits away.

    StringSim forgives a changed beginning, which is how related terms differ (lovastatina,
    sinvastatina), and is hard on scattered slips. The last two settings correct for each.
    """

    string: float = 0.831
    phonetic: float = 0.844
    edit_share: float = 0.2
    same_first_sound: bool = True

    def accepts(self, pair: Evidence) -> Any:
        """True or false, for one pair or for each of many."""
        looks_alike = pair.string_sim >= max(self.string, LEAST_STRING_SIM)
        sounds_alike = pair.phonetic_sim >= self.phonetic
        starts_alike = pair.same_first_sound | (not self.same_first_sound)
        return (looks_alike & sounds_alike & starts_alike) | (pair.edit_share <= self.edit_share)


DEFAULT_RULE = Rule()
PAPER_RULE = Rule(string=0.831, phonetic=0.844, edit_share=0.0, same_first_sound=False)


def compare(a: str, b: str, language: str) -> Evidence:
    """The evidence on two folded words or phrases."""
    if a == b:
        return Evidence(1.0, 1.0, 0.0, True)
    return Evidence(*_compare(*_forms(a, language), *_forms(b, language), _WEIGHTS))


@lru_cache(maxsize=50_000)
def _forms(word: str, language: str) -> Packed:
    return Packed.of_words(phonetic_forms(word, language))


@compiled
def _compare(
    a: CodePoints, at_a: Integers, b: CodePoints, at_b: Integers, weights: np.ndarray
) -> tuple[float, float, float, bool]:
    phonetic, same_first_sound = 0.0, False
    for form in range(len(weights)):
        x, y = a[at_a[form] : at_a[form + 1]], b[at_b[form] : at_b[form + 1]]
        phonetic += weights[form] * string_sim(x, y)
        if form == _PHONEMES and len(x) and len(y):
            same_first_sound = x[0] == y[0]
    x, y = a[: at_a[1]], b[: at_b[1]]
    share = edit_share(x, y, np.empty((3, len(y) + 1), np.int64))
    return string_sim(x, y), phonetic, share, same_first_sound


@hot
def edit_share(a: CodePoints, b: CodePoints, rows: Integers) -> float:
    """Optimal string alignment distance over the longer length. `rows` is (3, > len(b)) scratch."""
    older, old, new = rows[0], rows[1], rows[2]
    for j in range(len(b) + 1):
        new[j] = j
    for i in range(len(a)):
        older, old, new = old, new, older
        new[0] = i + 1
        for j in range(len(b)):
            edits = min(old[j] + (a[i] != b[j]), old[j + 1] + 1, new[j] + 1)
            if i and j and a[i] == b[j - 1] and a[i - 1] == b[j]:
                edits = min(edits, older[j - 1] + 1)
            new[j + 1] = edits
    return new[len(b)] / max(len(a), len(b), 1)
