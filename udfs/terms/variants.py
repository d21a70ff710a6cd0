"""Finding, among the distinct words of a corpus, the misspellings of a dictionary's words."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from udfs.jit import compiled, hot, inlined
from udfs.spelling.similarity import BREAK_COST, LENGTH_COST, CodePoints, string_sim
from udfs.terms.dictionary import Dictionary, long_enough
from udfs.terms.rule import LEAST_STRING_SIM, Rule, compare, edit_share
from udfs.terms.trie import Integers, Packed
from udfs.terms.words import fold

VARIANTS = pa.schema(
    {
        "variant": pa.string(),
        "word": pa.string(),
        "string_sim": pa.float64(),
        "phonetic_sim": pa.float64(),
        "occurrences": pa.int64(),
    }
)

_ONCE = 2**31 - 1
_SLACK = 1e-9
_ALIKE, _CLOSE = 1, 2


class Variant(NamedTuple):
    """A misspelling of one word of a term. Both are folded."""

    variant: str
    word: str
    string_sim: float
    phonetic_sim: float


def find_variants(words: Iterable[str], dictionary: Dictionary, rule: Rule) -> list[Variant]:
    """Every pair of one of these words and a dictionary word that the rule accepts."""
    suspects = sorted(filter(dictionary.may_be_misspelt, set(map(fold, words))))
    targets = list(filter(long_enough, dictionary.words))
    least = max(rule.string, LEAST_STRING_SIM)
    variants = []
    for i, j in _near(Packed.of_words(suspects), Packed.of_words(targets), least, rule.edit_share):
        pair = compare(suspects[i], targets[j], dictionary.language)
        if rule.accepts(pair):
            variants.append(Variant(suspects[i], targets[j], pair.string_sim, pair.phonetic_sim))
    return variants


def variant_batches(
    batches: Iterable[pa.RecordBatch], dictionary: Dictionary, rule: Rule
) -> Iterator[pa.RecordBatch]:
    """From batches of `word` and `occurrences` to batches of `VARIANTS`."""
    for batch in batches:
        counts: dict[str, int] = {}
        words: Sequence[str] = batch["word"].to_pylist()
        for word, count in zip(map(fold, words), batch["occurrences"].to_pylist(), strict=True):
            counts[word] = counts.get(word, 0) + count
        rows = [
            {**variant._asdict(), "occurrences": counts.get(variant.variant, 0)}
            for variant in find_variants(words, dictionary, rule)
        ]
        yield pa.RecordBatch.from_pylist(rows, VARIANTS)


@inlined
def _bits(x: int) -> int:
    """Population count, in the form that LLVM turns into one instruction."""
    x = x - (x >> 1 & 0x5555555555555555)
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333)
    return ((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@compiled
def _signatures(words: Packed) -> Integers:
    """Rows: the length; letters held once (low bits) and twice (high bits); pairs of letters."""
    signatures = np.zeros((3, len(words.offsets) - 1), np.int64)
    for i in range(signatures.shape[1]):
        word = words.values[words.offsets[i] : words.offsets[i + 1]].astype(np.int64)
        signatures[0, i] = len(word)
        for at in range(len(word)):
            bit = 1 << word[at] % 31
            signatures[1, i] |= bit | (signatures[1, i] & bit) << 31
            if at:
                signatures[2, i] |= 1 << (word[at - 1] * 11 + word[at]) % 63
    return signatures


@inlined
def _lacking(letters: int, other: int) -> int:
    """At least this many of a word's letters are nowhere in the other."""
    held = other & _ONCE
    return _bits(letters & ~(held | held << 31))


@hot
def _screen(
    word: Integers, targets: Integers, least: float, share: float, verdicts: np.ndarray
) -> None:
    """Mark the targets that letters alone leave `_ALIKE` or `_CLOSE`. The loop vectorises."""
    length, letters = word[0], word[1]
    lengths, others = targets[0], targets[1]
    for j in range(len(verdicts)):
        size, other = lengths[j], others[j]
        lost = _lacking(letters, other) * size + _lacking(other, letters) * length
        alike = lost <= 2 * (1 - least) * length * size + _SLACK
        edits = max(abs(length - size), _bits(letters & ~other), _bits(other & ~letters))
        close = edits <= share * max(length, size) + _SLACK
        verdicts[j] = alike * _ALIKE + close * _CLOSE


@inlined
def _most_side(a: CodePoints, letters: int, pairs: int) -> float:
    """A closer bound: two neighbours that the other word holds only apart are a break."""
    found, discount, before = 0, 1.0, -1
    for point in a:
        letter = np.int64(point)
        if letters >> letter % 31 & 1:
            found += 1
            if before >= 0 and not pairs >> (before * 11 + letter) % 63 & 1:
                discount *= BREAK_COST
            before = int(letter)
        else:
            before = -1
    return found / len(a) * discount


@compiled
def _near(words: Packed, targets: Packed, least: float, share: float) -> list[tuple[int, int]]:
    """The pairs with StringSim >= least or edit share <= share. Bounds skip most, losing none."""
    a, b = _signatures(words), _signatures(targets)
    near = [(0, 0) for _ in range(0)]
    if a.size == 0 or b.size == 0:
        return near
    longest = max(a[0].max(), b[0].max())
    needed = np.empty(longest + 1)  # by difference in length: what the two sides must add up to
    for gap in range(longest + 1):
        needed[gap] = 2 * least * (1 + LENGTH_COST * gap) ** (gap * math.log(gap + 1) / 2) - _SLACK
    rows = np.empty((3, longest + 1), np.int64)
    verdicts = np.empty(b.shape[1], np.uint8)
    for i in range(a.shape[1]):
        word = words.values[words.offsets[i] : words.offsets[i + 1]]
        _screen(a[:, i], b, least, share, verdicts)
        for j in np.flatnonzero(verdicts):
            alike, close = verdicts[j] & _ALIKE != 0, verdicts[j] & _CLOSE != 0
            target = targets.values[targets.offsets[j] : targets.offsets[j + 1]]
            if alike:
                most = _most_side(word, b[1, j], b[2, j]) + _most_side(target, a[1, i], a[2, i])
                alike = most >= needed[abs(len(word) - len(target))]
            if (alike and string_sim(word, target) >= least) or (
                close and edit_share(word, target, rows) <= share
            ):
                near.append((i, int(j)))
    return near
