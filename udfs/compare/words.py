"""Comparators on the words of two values, in any order. Words are separated by single spaces."""

import numpy as np

from udfs.compare.strings import common_prefix, within_one_edit
from udfs.intrinsics import popcount
from udfs.jit import hot, inlined, pasted

SPACE = 32
SHORTEST_FUZZY_WORD = 5  # in a shorter word, one edit usually makes another word
SHORTEST_SHARED_WORD = 3


@pasted
def word_at(text: np.ndarray, start: int) -> np.ndarray:
    end = start
    while end < len(text) and text[end] != SPACE:
        end += 1
    return text[start:end]


@inlined
def _same(a: np.ndarray, b: np.ndarray) -> bool:
    return len(a) == len(b) and common_prefix(a, b) == len(a)


@inlined
def _letters(word: np.ndarray, rule: np.int64) -> np.int32:
    """A bit for each letter, or just for the initial. One edit changes at most two bits."""
    letters = 0
    for at in range(min(len(word), 1) if rule == OR_INITIAL else len(word)):
        letters |= 1 << (word[at] & 31)
    return np.int32(letters)


@pasted
def _claim(
    word: np.ndarray, text: np.ndarray, rule: np.int64, letters: np.ndarray, starts: np.ndarray
) -> int:
    """Mark the first unused word of `text` that goes with `word`; return its start, or -1.

    `letters` and `starts` describe the words of `text`. A used one starts at -1.
    """
    fuzzy = rule == OR_TYPO and len(word) >= SHORTEST_FUZZY_WORD
    own, most_differing = _letters(word, rule), 2 * fuzzy
    for number, other in enumerate(letters):
        if popcount(np.uint32(own ^ other)) <= most_differing:
            start = starts[number]
            if start >= 0 and _go_together(word, word_at(text, start), rule):
                starts[number] = -1
                return start
    return -1


# Not Python integers, for each of which Numba would compile `align` anew.
EQUAL, OR_INITIAL, OR_TYPO = np.arange(3)


@inlined
def _go_together(a: np.ndarray, b: np.ndarray, rule: np.int64) -> bool:
    shorter = min(len(a), len(b))
    if rule == OR_INITIAL and shorter == 1:
        return a[0] == b[0]
    if rule == OR_TYPO and shorter >= SHORTEST_FUZZY_WORD and a[0] > 57:  # numbers must be equal
        return within_one_edit(a, b, True)
    return _same(a, b)


@hot
def align(
    a: np.ndarray, b: np.ndarray, rule: np.int64, work: np.ndarray
) -> tuple[int, int, int, int]:
    """Pair words one to one: (pairs, words of a, words of b, longest paired word).

    Afterwards `work` holds, at the start of each word of a, where its partner starts in b, or -1.
    """
    partners, letters, starts = work[: len(a)], work[len(a) :], work[len(a) + len(b) + 1 :]
    start = words_b = 0
    while start <= len(b):
        word = word_at(b, start)
        letters[words_b], starts[words_b] = _letters(word, rule), start
        start, words_b = start + len(word) + 1, words_b + 1
    start = paired = words_a = longest = 0
    while start < len(a):
        word = word_at(a, start)
        partners[start] = _claim(word, b, rule, letters[:words_b], starts)
        if partners[start] >= 0:
            paired, longest = paired + 1, max(longest, len(word))
        start, words_a = start + len(word) + 1, words_a + 1
    return paired, words_a, words_b, longest


@pasted
def jaccard(a: np.ndarray, b: np.ndarray, work: np.ndarray) -> float:
    paired, words_a, words_b, _ = align(a, b, EQUAL, work)
    return paired / (words_a + words_b - paired)


@pasted
def abbreviates(a: np.ndarray, b: np.ndarray, work: np.ndarray) -> bool:
    """Every word of one value is a word of the other, or its initial."""
    paired, words_a, words_b, _ = align(a, b, OR_INITIAL, work)
    return paired == min(words_a, words_b)


@pasted
def share_word(a: np.ndarray, b: np.ndarray, work: np.ndarray) -> bool:
    return align(a, b, EQUAL, work)[3] >= SHORTEST_SHARED_WORD


@pasted
def token_cosine(
    a: np.ndarray, b: np.ndarray, weights_a: np.ndarray, weights_b: np.ndarray, work: np.ndarray
) -> float:
    """The cosine of two bags of words weighted by rarity, allowing a typing error in a word.

    A word's weight stands at its first character, and zero elsewhere.
    """
    align(a, b, OR_TYPO, work)
    shared = square_a = square_b = 0.0
    for i in range(len(a)):
        square_a += weights_a[i] ** 2
        if weights_a[i] > 0 and work[i] >= 0:
            shared += weights_a[i] * weights_b[work[i]]
    for weight in weights_b:
        square_b += weight**2
    return shared / np.sqrt(square_a * square_b)
