"""Signatures: a few bits a value that prove most pairs of values far apart, without loss.

Two values can reach a *screened* level only if

    popcount(a.signature & b.signature) >= a.need + b.need    or    a.tags & b.tags != 0

A signature is the set of a string's letters (or a date's parts). Each letter that the other
string lacks costs an edit and a Jaro match, which gives `need`. Tags mark words and nicknames.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from udfs.compare.levels import Comparison, Level, Measure
from udfs.compare.quantities import date_parts
from udfs.compare.words import SHORTEST_FUZZY_WORD, word_at
from udfs.hashing import hash_units
from udfs.jit import compiled, inlined

ONE = np.uint64(1)
EVERY_TAG = np.uint64(2**64 - 1)
SHORTEST_TRUNCATION = 3
EDITS = (Measure.LEVENSHTEIN, Measure.DAMERAU)
BY_WORDS = (
    Measure.TOKENS,
    Measure.JACCARD,
    Measure.ABBREVIATION,
    Measure.SHARED_WORD,
    Measure.TRUNCATION,
    Measure.INITIAL,
)
BY_TAGS = (*BY_WORDS, Measure.NICKNAME)
BY_DATE_PARTS = (Measure.DAY_MONTH_SWAP, Measure.SAME_BIRTHDAY, Measure.FIRST_OF_JANUARY)


def is_screened(level: Level, reading: str) -> bool:
    """Whether signatures can rule the level out. They look at its first test."""
    measure, bound = level[0]
    if reading == "date":
        one_part = (measure in EDITS and bound <= 1) or (
            measure == Measure.DATE_PARTS and bound >= 2
        )
        return one_part or measure in BY_DATE_PARTS
    by_letters = measure in EDITS or (
        measure in (Measure.JARO, Measure.JARO_WINKLER) and bound > 0.7
    )
    by_tags = measure in BY_TAGS and bound > 0
    return reading == "text" and (by_letters or by_tags)


def sign(comparison: Comparison, values: np.ndarray, characters: np.ndarray) -> None:
    """Fill in the signature, tags and need of one field's values."""
    tests = [level[0] for level in comparison.levels if is_screened(level, comparison.reading)]
    values["need"] = np.inf
    if not tests:
        return
    if comparison.reading == "date":
        _sign_dates(values)
        return
    length, letters = values["length"], _sign_letters(values, characters)
    for measure, bound in tests:
        if measure in EDITS:
            values["need"] = np.minimum(values["need"], (letters - bound) / 2)
        elif measure in (Measure.JARO, Measure.JARO_WINKLER):
            need = _common_share(measure, bound) * length - (length - letters) / 2
            values["need"] = np.minimum(values["need"], need - 1e-3)
    measures = {test.measure for test in tests}
    if measures.intersection(BY_WORDS):
        initials = bool(measures & {Measure.INITIAL, Measure.ABBREVIATION})
        _tag_words(values, characters, initials, Measure.TOKENS in measures)


def _common_share(measure: Measure, bound: float) -> float:
    """The least that Jaro's common characters can be, as a share of both lengths together."""
    jaro = bound if measure == Measure.JARO else max(0.7, (bound - 0.4) / 0.6)
    # c/la + c/lb >= 3 * jaro - 1, and c is least when it is the whole of the shorter string.
    return (3 * jaro - 2) / (3 * jaro - 1)


@intrinsic
def popcount(context: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@inlined
def may_be_near(signatures: np.uint64, need: np.float32, tags: np.uint64) -> bool:
    """Takes the two values' signatures ANDed, needs summed and tags ANDed."""
    return (np.float32(np.int32(popcount(signatures))) >= need) | (tags != 0)  # type: ignore


@compiled
def _sign_letters(values: np.ndarray, characters: np.ndarray) -> np.ndarray:
    """Bits 0-39 mark a character's first occurrence and 40-63 its second. Returns their number."""
    letters = np.empty(len(values), np.int32)
    for number, value in enumerate(values):
        signature = np.uint64(0)
        for character in characters[value["start"] : value["start"] + value["length"]]:
            slot = np.uint64(character - 55 if 65 <= character <= 90 else character % 48 % 40)
            again = signature >> slot & ONE
            signature |= ONE << slot | again << np.uint64(40) + slot % np.uint64(24)
        value["signature"], letters[number] = signature, popcount(signature)  # type: ignore
    return letters


@compiled
def _sign_dates(values: np.ndarray) -> None:
    """Month and day share bits, so that swapping them changes nothing."""
    for value in values:
        year, month, day = date_parts(int(value["number"]))
        signature = ONE << np.uint64(32 + year % 32) | ONE << np.uint64(month % 32)
        value["signature"] = signature = signature | ONE << np.uint64(day % 32)
        value["need"] = 0 if month == day == 1 else (popcount(signature) - 1) / 2  # type: ignore


@compiled
def _tag_words(values: np.ndarray, characters: np.ndarray, initials: bool, typos: bool) -> None:
    for value in values:
        text, start = characters[value["start"] : value["start"] + value["length"]], 0
        while start < len(text):
            word = word_at(text, start)
            value["tags"] |= _tag(word[: 2 if typos else SHORTEST_TRUNCATION])
            if typos and len(word) >= SHORTEST_FUZZY_WORD:
                value["tags"] |= _tag(word[-2:])  # one edit spares one end or the other
            if initials and len(word) == 1:
                value["tags"] = EVERY_TAG
            start += len(word) + 1


@inlined
def _tag(piece: np.ndarray) -> np.uint64:
    return ONE << (hash_units(piece, 0) & np.uint64(63))
