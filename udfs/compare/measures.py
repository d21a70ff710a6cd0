"""Each `Measure` of two values in the vocabulary: a similarity, a distance, or true or false."""

import numpy as np

from udfs.compare.levels import Measure
from udfs.compare.quantities import (
    day_month_swapped,
    day_number,
    first_of_january,
    kilometres,
    percent_apart,
    shared_date_parts,
)
from udfs.compare.signatures import SHORTEST_TRUNCATION
from udfs.compare.strings import bigram, census, common_prefix, edit_distance, jaro, jaro_winkler
from udfs.compare.vocabulary import Vocabulary
from udfs.compare.words import abbreviates, jaccard, share_word, token_cosine
from udfs.jit import inlined, pasted
from udfs.spelling.phonetic import FORM_WEIGHTS
from udfs.spelling.similarity import string_sim

RARE_SPELLING_GAP = 5  # a value 2**5 times rarer than its neighbour is taken for a slip


@pasted
def _span(array: np.ndarray, value: np.void) -> np.ndarray:
    return array[value["start"] : value["start"] + value["length"]]


@pasted
def similarity_of(vocabulary: Vocabulary, measure: int, a: np.void, b: np.void) -> float:
    x, y, work = _span(vocabulary.characters, a), _span(vocabulary.characters, b), vocabulary.work
    if measure == Measure.JARO_WINKLER.value:
        return jaro_winkler(x, y, work)
    if measure == Measure.TOKENS.value:
        weights = vocabulary.word_weights
        return token_cosine(x, y, _span(weights, a), _span(weights, b), work)
    if measure == Measure.DATE_PARTS.value:
        return shared_date_parts(int(a["number"]), int(b["number"]))
    if measure == Measure.PREFIX.value:
        return common_prefix(x, y)
    if measure == Measure.JARO.value:
        return jaro(x, y, work)
    if measure == Measure.CENSUS.value:
        return census(x, y, work)
    if measure == Measure.BIGRAM.value:
        return bigram(x, y, work)
    if measure == Measure.JACCARD.value:
        return jaccard(x, y, work)
    if measure == Measure.STRING_SIM.value:
        return string_sim(x, y)
    return _sound_alike(
        vocabulary.characters, vocabulary.forms[a["forms"]], vocabulary.forms[b["forms"]]
    )


@inlined
def _sound_alike(characters: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    """`a` and `b` bound each phonetic form of a value among the characters."""
    total = 0.0
    for form, weight in enumerate(FORM_WEIGHTS):
        total += weight * string_sim(
            characters[a[form] : a[form + 1]], characters[b[form] : b[form + 1]]
        )
    return total


@pasted
def distance_of(
    vocabulary: Vocabulary, measure: int, bound: float, a: np.void, b: np.void
) -> float:
    if measure <= Measure.DAMERAU.value:
        x, y = _span(vocabulary.characters, a), _span(vocabulary.characters, b)
        return edit_distance(x, y, int(bound), measure == Measure.DAMERAU.value, vocabulary.work)
    if measure == Measure.YEARS.value:
        return abs(int(a["number"]) // 10_000 - int(b["number"]) // 10_000)
    if measure == Measure.DAYS.value:
        return abs(day_number(int(a["number"])) - day_number(int(b["number"])))
    if measure == Measure.DIFFERENCE.value:
        return abs(a["number"] - b["number"])
    if measure == Measure.PERCENT.value:
        return percent_apart(a["number"], b["number"])
    return kilometres(a["number"], a["longitude"], b["number"], b["longitude"])


@pasted
def is_true(vocabulary: Vocabulary, measure: int, a: np.void, b: np.void) -> bool:
    x, y = _span(vocabulary.characters, a), _span(vocabulary.characters, b)
    if measure == Measure.NICKNAME.value:
        return vocabulary.nicknames[a["nickname"], b["nickname"]]
    if measure == Measure.RARE_SPELLING.value:
        gap = abs(a["rarity"] - b["rarity"])
        return min(a["rarity"], b["rarity"]) == 0 or gap >= RARE_SPELLING_GAP
    if measure == Measure.INITIAL.value:
        return min(len(x), len(y)) == 1 and x[0] == y[0]
    if measure == Measure.TRUNCATION.value:
        return common_prefix(x, y) == min(len(x), len(y)) >= SHORTEST_TRUNCATION
    if measure == Measure.ABBREVIATION.value:
        return abbreviates(x, y, vocabulary.work)
    if measure == Measure.SHARED_WORD.value:
        return share_word(x, y, vocabulary.work)
    if measure == Measure.DAY_MONTH_SWAP.value:
        return day_month_swapped(int(a["number"]), int(b["number"]))
    if measure == Measure.FIRST_OF_JANUARY.value:
        return first_of_january(int(a["number"]), int(b["number"]))
    if measure == Measure.SAME_BIRTHDAY.value:
        return int(a["number"]) % 10_000 == int(b["number"]) % 10_000
    return False  # a swap involves two fields: see states.py
