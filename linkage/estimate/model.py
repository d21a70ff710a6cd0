"""A fitted model: everything needed to weigh a pair."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linkage.estimate.mixture import Mixture, normalised
from udfs.compare.levels import Group
from udfs.compare.vocabulary import Fields
from udfs.compare.weights import Weights

DECIMALS = 3  # of a bit. The model is rounded before use, so a saved one scores the same.
LEAST_LOG = -60.0


class Table(NamedTuple):
    field: int
    parents: tuple[int, ...]
    logs: np.ndarray  # (rows, states) log2 P(state | parents' groups)


class ModelClass(NamedTuple):
    name: str
    is_match: bool
    tables: tuple[int, ...]  # a field without a table says nothing


@dataclass(frozen=True)
class Model:
    fields: Fields
    tables: tuple[Table, ...]
    classes: tuple[ModelClass, ...]  # matches first, chance last
    sizes: np.ndarray  # (scopes, classes) expected pairs

    @classmethod
    def of(cls, fields: Fields, mixture: Mixture) -> "Model":
        tables = tuple(
            Table(f.field, f.parents, np.maximum(f.logs() / np.log(2), LEAST_LOG).round(DECIMALS))
            for f in mixture.factors
        )
        classes = tuple(ModelClass(*cls) for cls in mixture.classes)
        return cls(fields, tables, classes, mixture.sizes.round(DECIMALS) + 10.0**-DECIMALS)

    @property
    def match_classes(self) -> int:
        return sum(cls.is_match for cls in self.classes)

    @property
    def matches(self) -> np.ndarray:
        """(scopes,) expected matches, found by blocking or not."""
        return self.sizes[:, : self.match_classes].sum(axis=1)

    @property
    def prior_weights(self) -> np.ndarray:
        """(scopes,) log2 odds that a random pair is a match."""
        return np.log2(self.matches / self.sizes[:, self.match_classes :].sum(axis=1))

    def table(self, cls: int, field: int) -> Table:
        own = (self.tables[number] for number in self.classes[cls].tables)
        silent = Table(field, (), np.zeros((1, self.fields.comparisons[field].missing + 1)))
        return next((table for table in own if table.field == field), silent)

    @cached_property
    def weights(self) -> Weights:
        comparisons, split = self.fields.comparisons, self.match_classes
        shape = (len(self.classes), len(comparisons))
        tables = [self.table(cls, field) for cls, field in np.ndindex(shape)]
        sizes = np.array([table.logs.size for table in tables], np.int64)
        parents = np.array([(*table.parents, -1, -1)[:2] for table in tables], np.int32)
        widths = np.array([comparison.missing + 1 for comparison in comparisons], np.int32)
        groups = np.full((len(comparisons), widths.max(initial=0)), Group.MISSING, np.uint8)
        for row, comparison in zip(groups, comparisons, strict=True):
            row[: comparison.missing + 1] = comparison.state_groups
        shares = np.hstack([normalised(self.sizes[:, :split]), normalised(self.sizes[:, split:])])
        return Weights(
            logs=np.concatenate([[], *(table.logs.ravel() for table in tables)]),
            starts=(np.cumsum(sizes) - sizes).reshape(shape),
            parents=parents.reshape(*shape, 2),
            groups=groups,
            widths=widths,
            shares=np.log2(shares, order="C"),  # another order would be compiled for anew
            match_classes=split,
        )
