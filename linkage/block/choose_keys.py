"""The passes worth considering: combinations of fields and of keys derived from them."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from linkage.block.choose_matches import Matches
from linkage.block.drawn import Drawn
from linkage.job.expressions import DATE_FUNCTIONS, parse_key_part
from linkage.job.field_types import Role
from linkage.job.layout import Key, Layout
from udfs.block.keys import KeyPart, pass_keys
from udfs.compare.levels import MAX_DERIVED_KEYS, Derivation
from udfs.hashing import mix
from udfs.records import Column

MOST_FIELDS = 16
MOST_PARTS = 5
MOST_OF_A_LENGTH = 400
# Beyond this, derived keys stand alone. Chance pairs grow as the square of the records, so even
# the slight dependence of a derived key on a whole field comes to mislead the model.
MOST_RECORDS_TO_MIX = 100_000
CHEAP = 0.03  # of the budget: a pass that costs less is not narrowed further


@dataclass(frozen=True)
class Part:
    text: str  # as in a job file
    key: KeyPart
    role: Role
    hashes: np.ndarray  # (drawn records,)
    agrees: np.ndarray  # (matches,)
    chance: float  # of a pair agreeing


@dataclass(frozen=True)
class Candidate:
    parts: tuple[Part, ...]
    pairs: float

    @property
    def key(self) -> Key:
        return tuple(part.text for part in self.parts)

    @property
    def finds(self) -> np.ndarray:
        """(matches,)"""
        return np.logical_and.reduce([part.agrees for part in self.parts])


def useful_fields(layout: Layout, drawn: Drawn) -> list[int]:
    """The fields that say most about a record, by entropy. Those that are always empty are out."""
    bits = {}
    for field in range(len(layout.job.fields)):
        column = drawn.records.columns[field]
        shares = np.bincount(column.codes)[column.hashes != 0] / len(column.codes)
        if len(shares):
            bits[field] = -(shares * np.log2(shares)).sum()
    return sorted(sorted(bits, key=lambda field: -bits[field])[:MOST_FIELDS])


def key_parts(layout: Layout, drawn: Drawn, matches: Matches) -> list[Part]:
    parts, fields = [], list(layout.job.fields.items())
    for number in matches.left:
        (name, field), used = fields[number], layout.comparisons[number].derived_keys
        offered = _derivations(field.type, drawn.records.columns[number])
        for derivation in (None, *list(dict.fromkeys((*used, *offered)))[:MAX_DERIVED_KEYS]):
            text, key = _written(name, derivation), KeyPart(number, derivation)
            if _reads_back(text, layout, (name, derivation)):
                hashes = pass_keys(drawn.records, ((key,),))[0]
                chance = drawn.pairs(hashes) / drawn.all_pairs
                parts.append(
                    Part(text, key, layout.roles[number], hashes, matches.agree(key), chance)
                )
    return parts


def list_candidates(parts: list[Part], drawn: Drawn, budget: float) -> list[Candidate]:
    """Single parts, then each costly candidate narrowed by one more. Costs are counted in the
    sample, never multiplied out, as fields such as city and postcode depend on each other."""
    level = [Candidate((part,), part.chance * drawn.all_pairs) for part in parts]
    candidates = list(level)
    if drawn.sizes.sum() > MOST_RECORDS_TO_MIX:
        parts = [part for part in parts if part.key.derivation is None]
        level = [candidate for candidate in level if candidate.parts[0].key.derivation is None]
    for _ in range(MOST_PARTS - 1):
        costly = [candidate for candidate in level if candidate.pairs > CHEAP * budget]
        narrowed = islice(_narrow(costly, parts, budget), MOST_OF_A_LENGTH)
        level = [Candidate(combined, drawn.pairs(_hashes(combined))) for combined in narrowed]
        candidates += level
    return candidates


def _narrow(costly: list[Candidate], parts: list[Part], budget: float) -> list[tuple[Part, ...]]:
    """Each with one more part. First come those that promise most matches at a fair price."""
    promise: dict[Key, tuple[float, tuple[Part, ...]]] = {}
    for candidate in costly:
        finds = candidate.finds
        for part in parts:
            if _go_together((*candidate.parts, part)):
                combined = sorted((*candidate.parts, part), key=lambda p: p.key.column)
                excess = max(1, candidate.pairs * part.chance / (0.2 * budget))
                merit = np.count_nonzero(finds & part.agrees) / excess**0.1
                promise[tuple(p.text for p in combined)] = merit, tuple(combined)
    return [combined for _, combined in sorted(promise.values(), key=lambda item: -item[0])]


def _go_together(parts: tuple[Part, ...]) -> bool:
    """The model cannot see how a derived key depends on another, or on the rest of an address.
    It would take the surplus of pairs that agree on both for matches."""
    derived = [part for part in parts if part.key.derivation]
    return (
        len({part.key.column for part in parts}) == len(parts)
        and len(derived) <= 1
        and not any(part.role == Role.ADDRESS for part in derived)
    )


def _hashes(parts: tuple[Part, ...]) -> np.ndarray:
    keys = parts[0].hashes
    for part in parts[1:]:
        keys = (mix(keys) ^ part.hashes) * ((keys != 0) & (part.hashes != 0))
    return keys


def _derivations(kind: str, column: Column) -> list[Derivation]:
    if kind == "date":
        return [Derivation(function, "") for function in DATE_FUNCTIONS]
    if kind in ("category", "initial", "year", "number", "coordinates", "house_number"):
        return []
    lengths = pc.utf8_length(column.values).to_numpy()[column.codes]
    # One slip leaves one half of a value as it was.
    half = str(min(math.ceil(np.median(lengths[lengths > 0]) / 2), 12))
    halves = [Derivation("prefix", half), Derivation("suffix", half)]
    if kind in ("given_name", "surname"):
        return [*halves, Derivation("prefix", "1")]
    return [*halves, Derivation("prefix", "3")]


def _written(name: str, derivation: Derivation | None) -> str:
    if derivation is None:
        return name
    return f"{derivation.function}({name}{derivation.argument and ', '}{derivation.argument})"


def _reads_back(text: str, layout: Layout, meant: tuple[str, Derivation | None]) -> bool:
    """An odd name, such as one that ends in a space, cannot stand inside a key function."""
    return parse_key_part(text, layout.job.fields) == meant
