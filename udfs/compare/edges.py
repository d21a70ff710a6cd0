"""Kept pairs as rows, with all that deciding, clustering and reporting need of them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.block.keys import pass_keys, shared_passes
from udfs.block.parts import KeyPart
from udfs.compare.groups import group_keys
from udfs.compare.rules import compile_rules
from udfs.compare.states import pair_states
from udfs.compare.sweep import Sweeper
from udfs.compare.vocabulary import build_vocabulary
from udfs.compare.weights import Weights, weigh
from udfs.records import Records, record_keys


@dataclass(frozen=True)
class EdgeWriter:
    sweeper: Sweeper
    salt: int
    with_values: bool  # clustering needs the records themselves
    groups: tuple[KeyPart, ...]

    def table(
        self,
        records: Records,
        keys: np.ndarray,
        left: np.ndarray,
        right: np.ndarray,
        states: np.ndarray,
        weights: np.ndarray,
    ) -> pa.Table:
        later = pc.greater(records.ids.take(left), records.ids.take(right))
        source_l, source_r = records.sources[left], records.sources[right]
        turn = np.where(
            source_l == source_r, later.to_numpy(zero_copy_only=False), source_l > source_r
        )
        columns: dict[str, object] = {}
        for side, ends in (("l", np.where(turn, right, left)), ("r", np.where(turn, left, right))):
            sources, ids = records.sources[ends], records.ids.take(ends)
            columns |= {f"source_{side}": sources, f"id_{side}": ids}
            columns[f"key_{side}"] = record_keys(sources, ids, self.salt)
            columns |= group_keys(records, ends, self.groups, side)
            if self.with_values:
                columns[f"values_{side}"] = records.pack(ends)["values"]
        columns["passes"] = shared_passes(keys, self.sweeper.passes, left, right)
        columns["weight"] = weights
        for field, comparison in enumerate(self.sweeper.fields.comparisons):
            columns[f"level_{field}"] = comparison.level_of(states[:, field]).astype(np.uint8)
        return pa.table(columns)

    def given(
        self, weights: Weights, records: Records, left: np.ndarray, right: np.ndarray
    ) -> pa.Table:
        """One row for each given pair of records, whether or not a pass finds it."""
        fields = self.sweeper.fields
        vocabulary = build_vocabulary(records, fields)
        states = pair_states(vocabulary, compile_rules(fields.comparisons), left, right)
        scopes = self.sweeper.scopes.between[records.sources[left], records.sources[right]]
        keys = pass_keys(records, self.sweeper.passes)
        return self.table(records, keys, left, right, states, weigh(weights, states, scopes))
