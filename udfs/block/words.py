"""The words of a record that serve as its keys."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.block.parts import MOST_WORDS, Words
from udfs.hashing import hash_strings
from udfs.records import Column, Records


def word_keys(records: Records, part: Words) -> np.ndarray:
    """(MOST_WORDS, records) the hashes of each record's rarest words, then zeros."""
    held = [_words_held(records.columns[member.column]) for member in part.members]
    rows, hashes = (np.concatenate(column) for column in zip(*held, strict=True))
    encoded = pa.array(hashes).dictionary_encode()
    words = encoded.dictionary.to_numpy()
    magnitudes = _magnitudes(words, part)
    # Every task must put the words in the same order, so ties go by hash.
    order = np.lexsort((words, magnitudes))
    words, magnitudes = words[order], magnitudes[order]
    ranked = np.sort(rows << 32 | np.argsort(order)[encoded.indices.to_numpy()])
    ranked = ranked[np.diff(ranked, prepend=-1) != 0]
    rows, ranks = ranked >> 32, ranked & 0xFFFFFFFF

    sizes = np.bincount(rows, minlength=len(records))
    ends = np.cumsum(sizes)[rows]
    places = np.arange(len(rows)) - (ends - sizes[rows])
    used = (places < MOST_WORDS) & (2.0**magnitudes < part.most_records)[ranks]
    if part.similarity:
        # Prefix filtering (Bayardo, Ma and Srikant, 2007): a word is needed only if it and the
        # commoner ones could bring the cosine to the bound. Whole numbers add up exactly.
        squares = np.maximum(part.records.bit_length() - magnitudes - 1, 1)[ranks] ** 2
        before = np.append(0, np.cumsum(squares))
        rest, whole = before[ends] - before[:-1], before[ends] - before[ends - sizes[rows]]
        used &= rest >= (part.similarity**2 - 1e-9) * whole
    keys = np.zeros((MOST_WORDS, len(records)), np.uint64)
    keys[places[used], rows[used]] = words[ranks[used]]
    return keys


def split_words(values: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Every word, and the number of the value that it is in."""
    split = pc.split_pattern(values, " ")
    return split.flatten(), pc.list_parent_indices(split).to_numpy()


def _words_held(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Each word of each record: its row, and its hash."""
    split = pc.split_pattern(column.values, " ")
    hashed = pa.ListArray.from_arrays(split.offsets, hash_strings(split.values)).take(column.codes)
    rows, hashes = pc.list_parent_indices(hashed).to_numpy(), hashed.flatten().to_numpy()
    return rows[hashes != 0].astype(np.int64), hashes[hashes != 0]


def _magnitudes(words: np.ndarray, part: Words) -> np.ndarray:
    """A word is as common as in the member where it is commonest. Unlisted words get 0."""
    if not part.common:
        raise ValueError("The words of a pass must be counted before its keys are made.")
    found = [(common.magnitude_of(words), common.floor) for common in part.common]
    return np.max([listed * (listed > floor) for listed, floor in found], axis=0).astype(np.int64)
