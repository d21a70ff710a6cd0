"""Everything that the kernel needs to know about each distinct value, worked out once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.block.derivations import derived_hashes
from udfs.block.frequencies import Frequencies
from udfs.block.words import split_words
from udfs.compare.levels import LANGUAGES, MAX_DERIVED_KEYS, Comparison, Measure
from udfs.compare.nicknames import nickname_table
from udfs.compare.signatures import sign
from udfs.compare.strings import work_size
from udfs.hashing import hash_strings
from udfs.records import Column, Records
from udfs.spelling.phonetic import FORM_WEIGHTS, phonetic_forms

# One cache line a value, since the kernel visits values in no order.
VALUE = np.dtype(
    [
        ("hash", np.uint64),  # 0: missing
        ("tags", np.uint64),
        ("leads", np.uint64),
        ("signature", np.uint32),
        ("need", np.int16),
        ("rarity", np.int16),
        ("number", np.float64),  # a number, a date as YYYYMMDD, or a latitude
        ("longitude", np.float64),
        ("start", np.int32),  # in `characters`
        ("length", np.int32),
        ("forms", np.int32),
        ("nickname", np.int16),
        ("rank", np.uint16),  # from 1 among the commonest values of its field, or else 0
    ]
)
MOST_RANKED = 2047


@dataclass(frozen=True)
class Fields:
    """The fields' comparisons, and how common their values and words are in the whole input."""

    comparisons: tuple[Comparison, ...]
    values: tuple[Frequencies, ...]
    words: tuple[Frequencies, ...]
    records: int


class Vocabulary(NamedTuple):
    codes: np.ndarray  # (records, fields) into `values`
    values: np.ndarray  # (values,) of VALUE
    derived_keys: np.ndarray  # (values, MAX_DERIVED_KEYS) hashes
    characters: np.ndarray  # code points
    word_weights: np.ndarray  # beside `characters`
    forms: np.ndarray  # (values with phonetic forms, forms + 1) bounds in `characters`
    nicknames: np.ndarray
    work: np.ndarray
    known_levels: np.ndarray  # (fields, ranks, ranks) 0 until two common values have been compared


def build_vocabulary(records: Records, fields: Fields) -> Vocabulary:
    columns = records.columns[: len(fields.comparisons)]
    ends = np.cumsum([0, *(len(column.values) for column in columns)])
    texts = pa.concat_arrays([pa.array([], pa.string()), *(column.values for column in columns)])
    characters, lengths = code_points(texts)
    values, ranked = _on_cache_lines(len(texts)), min(MOST_RANKED, len(records) // 16)
    values["length"], values["start"] = lengths, np.cumsum(lengths) - lengths
    codes = np.empty((len(records), len(columns)), np.int32)
    derived_keys = np.zeros((len(texts), MAX_DERIVED_KEYS), np.uint64)
    word_weights = np.zeros(len(characters), np.float32)

    for field, (column, comparison) in enumerate(zip(columns, fields.comparisons, strict=True)):
        span = slice(ends[field], ends[field + 1])
        codes[:, field] = column.codes + np.int32(ends[field])
        _describe(values[span], column, comparison, fields.values[field])
        sign(comparison, values[span], characters)
        if comparison.reading == "text" and comparison.levels:
            commonest = np.argsort(-np.bincount(column.codes))[:ranked]
            values[span]["rank"][commonest] = np.arange(len(commonest)) + 1
        for slot, derivation in enumerate(comparison.derived_keys):
            derived_keys[span, slot] = derived_hashes(column, derivation)
        if comparison.uses(Measure.TOKENS):
            starts, weights = _weigh_words(
                column, values[span], fields.words[field], fields.records
            )
            word_weights[starts] = weights

    characters, forms = _add_phonetic_forms(texts, values, characters, ends, fields.comparisons)
    work = np.empty(work_size(int(lengths.max(initial=0))), np.int32)
    related = nickname_table().related
    known = np.zeros((len(columns), ranked + 1, ranked + 1), np.uint8)
    return Vocabulary(
        codes, values, derived_keys, characters, word_weights, forms, related, work, known
    )


def _on_cache_lines(count: int) -> np.ndarray:
    memory = np.zeros((count + 1) * VALUE.itemsize, np.uint8)
    start = -memory.ctypes.data % VALUE.itemsize
    return memory[start : start + count * VALUE.itemsize].view(VALUE)


def _add_phonetic_forms(
    texts: pa.Array,
    values: np.ndarray,
    characters: np.ndarray,
    ends: np.ndarray,
    comparisons: tuple[Comparison, ...],
) -> tuple[np.ndarray, np.ndarray]:
    forms: list[str] = []
    for comparison, start, end in zip(comparisons, ends, ends[1:], strict=False):
        for language in (name for measure, name in LANGUAGES.items() if comparison.uses(measure)):
            values["forms"][start:end] = len(forms) // len(FORM_WEIGHTS) + np.arange(end - start)
            forms += [
                form
                for text in texts[start:end].to_pylist()
                for form in phonetic_forms(text, language)
            ]
    added, lengths = code_points(pa.array(forms, pa.string()))
    bounds = np.cumsum([len(characters), *lengths])
    firsts = np.arange(0, len(forms), len(FORM_WEIGHTS))[:, None]
    return np.append(characters, added), bounds[firsts + np.arange(len(FORM_WEIGHTS) + 1)]


def code_points(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """All the texts end to end, and the length of each."""
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "")[0].as_py()
    characters = np.frombuffer(bytearray(joined, "utf-32-le"), np.uint32)
    return characters, pc.utf8_length(texts).to_numpy().astype(np.int64)


def _describe(
    values: np.ndarray, column: Column, comparison: Comparison, common: Frequencies
) -> None:
    values["hash"], values["rarity"] = column.hashes, common.rarity_of(column.hashes)
    if comparison.uses(Measure.NICKNAME):
        table = nickname_table()
        values["nickname"] = pc.index_in(column.values, table.names).fill_null(0).to_numpy()
        values["tags"] = table.tags[values["nickname"]]
    if comparison.reading == "text":
        return
    filled = pc.if_else(pc.equal(column.values, ""), "0", column.values)
    if comparison.reading == "date":
        filled = pc.replace_substring(filled, "-", "")
    if comparison.reading == "coordinates":
        values["longitude"] = _numbers(pc.replace_substring_regex(filled, ".* ", ""))
        filled = pc.replace_substring_regex(filled, " .*", "")
    values["number"] = _numbers(filled)


def _numbers(texts: pa.Array) -> np.ndarray:
    return texts.cast(pa.float64()).to_numpy()


def _weigh_words(
    column: Column, values: np.ndarray, common: Frequencies, records: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where each word starts among the characters, and its inverse document frequency."""
    words, owners = split_words(column.values)
    lengths = pc.utf8_length(words).to_numpy()
    # Each word before this one adds its length and a space, but a value's last has no space.
    starts = np.cumsum(lengths + 1) - (lengths + 1) - owners + values["start"][:1].sum()
    weights = np.log2(records + 1) - common.magnitude_of(hash_strings(words)) - 1
    return starts[lengths > 0], np.maximum(weights, 0.5)[lengths > 0]
