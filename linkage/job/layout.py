"""A job in the terms that the executors use: numbered columns, comparisons and passes."""

from dataclasses import dataclass
from functools import cached_property

from linkage.errors import InputError
from linkage.job.expressions import DATE_FUNCTIONS, parse_key_part
from linkage.job.field_types import FIELD_TYPES, Role
from linkage.job.schema import Field, Job
from udfs.block.keys import KeyPart, Pass
from udfs.block.scopes import Scopes
from udfs.compare.levels import MAX_DERIVED_KEYS, Comparison, Derivation

Key = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    job: Job
    blocking: tuple[Key, ...]

    @classmethod
    def of(cls, job: Job) -> "Layout":
        return cls(job, () if job.deterministic.alone else job.blocking.passes or ())

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        """Deterministic keys, then blocking passes."""
        return tuple(dict.fromkeys((*self.job.deterministic.keys, *self.blocking)))

    @property
    def match_keys(self) -> int:
        return len(set(self.job.deterministic.keys))

    @cached_property
    def columns(self) -> dict[str, Field]:
        """The fields, then the columns that only keys use."""
        columns = dict(self.job.fields)
        for column, derivation in self._parts(self.keys):
            dated = derivation is not None and derivation.function in DATE_FUNCTIONS
            if column not in columns or (dated and column not in self.job.fields):
                columns[column] = Field(type="date" if dated else "category")
        return columns

    @cached_property
    def passes(self) -> tuple[Pass, ...]:
        number = {name: position for position, name in enumerate(self.columns)}
        parts = (self._parts((key,)) for key in self.keys)
        return tuple(tuple(KeyPart(number[c], derivation) for c, derivation in p) for p in parts)

    @property
    def pass_names(self) -> list[str]:
        return [" + ".join(key) for key in self.keys]

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(tuple(source.unique for source in self.job.sources))

    @property
    def roles(self) -> tuple[Role, ...]:
        return tuple(FIELD_TYPES[field.type].role for field in self.job.fields.values())

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        types = [field.type for field in self.job.fields.values()]
        given, surnames = (
            [n for n, t in enumerate(types) if t == k] for k in ("given_name", "surname")
        )
        partner = dict(zip(given, surnames, strict=False))
        return tuple(
            Comparison(
                name,
                FIELD_TYPES[field.type].reading,
                field.parsed_levels,
                self._derived_keys(name),
                partner.get(number, -1),
            )
            for number, (name, field) in enumerate(self.job.fields.items())
        )

    def _derived_keys(self, name: str) -> tuple[Derivation, ...]:
        used = tuple(
            dict.fromkeys(d for column, d in self._parts(self.keys) if column == name and d)
        )
        if len(used) > MAX_DERIVED_KEYS:
            raise InputError(
                f'The passes derive {len(used)} different keys from "{name}", '
                f"and the limit is {MAX_DERIVED_KEYS}."
            )
        return used

    def _parts(self, keys: tuple[Key, ...]) -> list[tuple[str, Derivation | None]]:
        return [parse_key_part(text, self.job.fields) for key in keys for text in key]
