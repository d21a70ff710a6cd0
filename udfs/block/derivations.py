"""Keys derived from one value, such as its Soundex code."""

from collections.abc import Callable

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.block.parts import Derivation
from udfs.hashing import hash_strings
from udfs.records import Column


def _phonetic(code: Callable[[str], str]) -> Callable[[pa.Array, str], pa.Array]:
    def derive(values: pa.Array, _: str) -> pa.Array:
        # The codes are for the Latin alphabet. Other values must agree in full.
        words = pc.replace_substring(values, " ", "").to_pylist()
        return pa.array([code(w) or w if w.isascii() and w[:1].isalpha() else w for w in words])

    return derive


def _wildcard(values: pa.Array, pattern: str) -> pa.Array:
    """`*` is any character and `?` one that must agree; other characters must be there."""
    wild = {"*": ".", "?": "(.)"}
    expression = "".join(wild.get(mark, f"\\x{{{ord(mark):x}}}") for mark in pattern.upper())
    kept = "".join(f"\\{group + 1}" for group in range(pattern.count("?")))
    keys = pc.replace_substring_regex(values, f"^{expression}$", f"={kept}")
    return pc.if_else(pc.match_substring_regex(values, f"^{expression}$"), keys, "")


DERIVATIONS: dict[str, Callable[[pa.Array, str], pa.Array]] = {
    "soundex": _phonetic(jellyfish.soundex),
    "nysiis": _phonetic(jellyfish.nysiis),
    "metaphone": _phonetic(jellyfish.metaphone),
    "prefix": lambda values, length: pc.utf8_slice_codeunits(values, 0, int(length)),
    "suffix": lambda values, length: pc.utf8_slice_codeunits(values, -int(length)),
    "year": lambda dates, _: pc.utf8_slice_codeunits(dates, 0, 4),
    "month": lambda dates, _: pc.utf8_slice_codeunits(dates, 5, 7),
    "day": lambda dates, _: pc.utf8_slice_codeunits(dates, 8, 10),
    "wildcard": _wildcard,
}


def derived_hashes(column: Column, derivation: Derivation | None) -> np.ndarray:
    """The hash of the key that each distinct value gives."""
    if derivation is None or len(column.values) == 0:
        return column.hashes
    return hash_strings(DERIVATIONS[derivation.function](column.values, derivation.argument))
