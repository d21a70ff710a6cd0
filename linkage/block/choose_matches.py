"""Simulated matches, on which the recall of a pass is estimated.

A sample of a large input holds hardly any matches. So drawn records are paired with damaged copies
of themselves. Lengths, common values and gaps come from the data; the rates of error are assumed,
and set high, so that no single field is relied on.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.special import expit

from linkage.block.drawn import Drawn
from linkage.job.field_types import FIELD_TYPES, Role
from linkage.job.layout import Layout
from udfs.block.keys import KeyPart, derived_hashes
from udfs.records import Column

MATCHES = 16_000
SLIPS = 0.14
REPLACED = {Role.PERSONAL: 0.04, Role.FAMILY: 0.07, Role.ADDRESS: 0.04, Role.OTHER: 0.12}
MOVERS = 0.15  # whose address fields are all replaced together
CARELESS, CARELESS_LIFT = 0.2, 2.5  # errors come together in some records
SHORTENED = 0.2  # of the slips in names and words: nicknames, initials and lost words
SLIP_BITS, DISAGREEMENT_BITS = 3.0, 3.0  # what each takes from the evidence


@dataclass(frozen=True)
class Matches:
    left: dict[int, Column]  # by field
    right: dict[int, Column]
    worth: np.ndarray  # (matches,) the chance that each would be linked, once found

    def agree(self, part: KeyPart) -> np.ndarray:
        left, right = (
            derived_hashes(side[part.column], part.derivation)[side[part.column].codes]
            for side in (self.left, self.right)
        )
        return (left == right) & (left != 0)


def simulate_matches(layout: Layout, drawn: Drawn, fields: list[int]) -> Matches:
    random = np.random.default_rng(0)
    own, other = _draw_pairs(drawn, random)
    care = np.where(random.random(MATCHES) < CARELESS, CARELESS_LIFT, 0.7)
    moved = random.random(MATCHES) < MOVERS
    types = [field.type for field in layout.job.fields.values()]
    left, right, bits = {}, {}, {}
    for field in fields:
        column, role = drawn.records.columns[field], layout.roles[field]
        luck = random.random(MATCHES) / care
        replaced = (luck < REPLACED[role]) | (moved & (role == Role.ADDRESS))
        present = column.hashes != 0
        # The other record of the pair lends its gaps, and the values that replace the true ones.
        missing = ~present[column.codes[own]] | ~present[column.codes[other]]
        slipped = ~replaced & ~missing & (luck < REPLACED[role] + SLIPS)
        codes = np.where(replaced | missing, column.codes[other], column.codes[own])
        slips = _slips(column.values.take(codes[slipped]), types[field], random)
        codes[slipped] = len(column.values) + np.arange(len(slips))
        left[field] = Column(column.codes[own], column.values)
        right[field] = Column(codes, pa.concat_arrays([column.values, slips]))
        rarity = -np.log2(np.bincount(column.codes) / len(column.codes))[column.codes[own]]
        near = rarity - SLIP_BITS if FIELD_TYPES[types[field]].levels else -DISAGREEMENT_BITS
        bits[field] = np.select([missing, replaced, slipped], [0, -DISAGREEMENT_BITS, near], rarity)
    return Matches(left, right, _worth(layout, bits, drawn))


def _draw_pairs(drawn: Drawn, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Two unrelated rows for each match, from the sources of a scope."""
    sources = np.array(drawn.scopes.sources)
    possible = drawn.sizes[sources].min(axis=1) * (drawn.taken[sources].min(axis=1) > 0)
    chosen = sources[random.choice(len(sources), MATCHES, p=possible / possible.sum())]
    starts = np.cumsum(drawn.taken) - drawn.taken
    rows = starts[chosen] + random.integers(drawn.taken[chosen])
    return rows[:, 0], rows[:, 1]


def _slips(values: pa.Array, kind: str, random: np.random.Generator) -> pa.Array:
    """Each value with one mistake."""
    fixed_width = FIELD_TYPES[kind].reading != "text" or kind in ("postcode", "phone", "identifier")
    slipped = []
    for value, (how, where) in zip(
        values.to_pylist(), random.random((len(values), 2)), strict=True
    ):
        at = int(where * len(value))
        if fixed_width:
            at += value[at] == "-"
            slipped.append(f"{value[:at]}X{value[at + 1 :]}")
        elif how < SHORTENED:
            slipped.append(value[: max(at, 1)] + "X")
        else:
            put, dropped = (("X", 1), ("X", 0), ("", 1), ("XX", 2))[int(how * 1000) % 4]
            slipped.append(value[:at] + put + value[at + dropped :])
    return pa.array(slipped, values.type)


def _worth(layout: Layout, bits: dict[int, np.ndarray], drawn: Drawn) -> np.ndarray:
    """Finding a match helps only if its evidence can then lift it above the other records."""
    address = [bits[field] for field in bits if layout.roles[field] == Role.ADDRESS]
    total = sum(bits[field] for field in bits if layout.roles[field] != Role.ADDRESS)
    if address:  # its fields largely repeat one another, and a move is one disagreement
        total = total + np.maximum(np.max(address, axis=0), 0.6 * np.sum(address, axis=0))
    return expit((total - np.log2(drawn.sizes.max())) / 3)
