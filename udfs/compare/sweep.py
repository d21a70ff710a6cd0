"""Comparing the pairs of the blocks that arrived in one bucket."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.block.keys import pass_keys
from udfs.block.ownership import Rectangles
from udfs.block.parts import Pass
from udfs.block.scopes import Scopes
from udfs.block.seats import find_rectangles
from udfs.compare.hopes import Bounds
from udfs.compare.refine import refine
from udfs.compare.rules import compile_rules
from udfs.compare.screen import candidates
from udfs.compare.states import pair_states
from udfs.compare.vocabulary import Fields, Vocabulary, build_vocabulary
from udfs.records import Records, renumber


class Blocks(NamedTuple):
    records: Records
    keys: np.ndarray
    rectangles: Rectangles
    vocabulary: Vocabulary


class Compared(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    passes: np.ndarray
    scopes: np.ndarray
    states: np.ndarray
    owned: int


@dataclass(frozen=True)
class Sweeper:
    fields: Fields
    passes: tuple[Pass, ...]
    scopes: Scopes
    width: int  # columns in a record

    def open(self, seated: pa.Table) -> Blocks:
        seats = seated["seats"].combine_chunks()
        rows = pc.list_parent_indices(seats).to_numpy()
        return self.meet(seated.drop_columns("seats"), rows, seats.flatten().to_numpy())

    def meet(self, table: pa.Table, rows: np.ndarray, seats: np.ndarray) -> Blocks:
        """Gather the records that have someone to meet. `rows` says whose each seat is."""
        rectangles = find_rectangles(seats, self.scopes, self.passes)
        # Numbered in the order of the blocks, a block's records lie together in memory.
        renumbered, needed = renumber(rows.take(rectangles.records).astype(np.int32), len(table))
        return self.blocks(Records.gather(table, needed), rectangles._replace(records=renumbered))

    def blocks(self, records: Records, rectangles: Rectangles) -> Blocks:
        keys = pass_keys(records, self.passes)
        return Blocks(records, keys, rectangles, build_vocabulary(records, self.fields))

    def compare(self, blocks: Blocks, bounds: Bounds | None = None) -> Iterator[Compared]:
        """Without bounds, every pair."""
        bounds = bounds or Bounds.none(len(self.passes), len(self.scopes.sources))
        vocabulary, rectangles = blocks.vocabulary, blocks.rectangles
        rules = compile_rules(self.fields.comparisons)
        for found, owned in candidates(vocabulary, rules, bounds, blocks.keys, rectangles):
            rows = refine(vocabulary, rules, bounds, found, rectangles.passes)
            left, right, met = found.left[rows], found.right[rows], found.rectangles[rows]
            states = pair_states(vocabulary, rules, left, right)
            yield Compared(
                left, right, rectangles.passes[met], rectangles.scopes[met], states, owned
            )
