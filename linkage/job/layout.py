"""A job in the terms that the executors use: numbered columns, comparisons and passes."""

from dataclasses import dataclass, replace
from functools import cached_property

from linkage.errors import InputError
from linkage.job.expressions import DATE_FUNCTIONS, WORD_FUNCTIONS, Written, is_trained, parse_part
from linkage.job.field_types import FIELD_TYPES, Role
from linkage.job.schema import Field, Job
from udfs.block.parts import AnyOf, Derivation, KeyPart, Part, Pass, ResidualPass, Unordered, Words
from udfs.block.scopes import Scopes
from udfs.compare.levels import MAX_DERIVED_KEYS, Comparison
from udfs.compare.vocabulary import Fields

Key = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    job: Job
    blocking: tuple[Key, ...]
    words: Fields | None = None  # how common each word is, which passes on words must know

    @classmethod
    def of(cls, job: Job) -> "Layout":
        return cls(job, () if job.deterministic.alone else job.blocking.passes or ())

    def with_words(self, counted: Fields) -> "Layout":
        return replace(self, words=counted)

    @cached_property
    def main_keys(self) -> tuple[Key, ...]:
        """Deterministic keys, then blocking passes: those that run on every record."""
        return tuple(dict.fromkeys((*self.job.deterministic.keys, *self.blocking)))

    @cached_property
    def trained(self) -> list[int]:
        """The passes whose pairs the model is fitted to."""
        return [n for n, key in enumerate(self.main_keys) if is_trained(key, self.job.fields)]

    @cached_property
    def residual(self) -> tuple[Key, ...]:
        given = () if self.job.deterministic.alone else self.job.blocking.residual
        return tuple(key for key in dict.fromkeys(given) if key not in self.main_keys)

    @property
    def keys(self) -> tuple[Key, ...]:
        return self.main_keys + self.residual

    @property
    def match_keys(self) -> int:
        return len(set(self.job.deterministic.keys))

    @cached_property
    def columns(self) -> dict[str, Field]:
        """The fields, then the columns that only keys use."""
        columns = dict(self.job.fields)
        parts = self._parts((self.job.report.subgroups or (), *self.keys))
        for column, derivation in (member for part in parts for member in part.members):
            dated = derivation is not None and derivation.function in DATE_FUNCTIONS
            if column not in columns or (dated and column not in self.job.fields):
                columns[column] = Field(type="date" if dated else "category")
        return columns

    @cached_property
    def passes(self) -> tuple[Pass, ...]:
        return (
            *(self.pass_of(key) for key in self.main_keys),
            *(ResidualPass(self.pass_of(key)) for key in self.residual),
        )

    def pass_of(self, key: Key) -> Pass:
        return tuple(self._numbered(part) for part in self._parts((key,)) if part.members)

    @cached_property
    def word_fields(self) -> tuple[int, ...]:
        """The fields whose words are keys."""
        parts = (part for part in self._parts(self.keys) if part.function in WORD_FUNCTIONS)
        names = {name for part in parts for name, _ in part.members}
        return tuple(number for number, name in enumerate(self.job.fields) if name in names)

    @property
    def pass_names(self) -> list[str]:
        return ["residual: " * (key in self.residual) + " + ".join(key) for key in self.keys]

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
        """The model has to know of those that decide which pairs it is fitted to."""
        parts = self._parts(tuple(self.keys[number] for number in self.trained))
        plain = (part.members[0] for part in parts if not part.function)
        used = tuple(dict.fromkeys(d for column, d in plain if column == name and d))
        if len(used) > MAX_DERIVED_KEYS:
            raise InputError(
                f'The passes derive {len(used)} different keys from "{name}", '
                f"and the limit is {MAX_DERIVED_KEYS}."
            )
        return used

    def _parts(self, keys: tuple[Key, ...]) -> list[Written]:
        return [parse_part(text, self.job.fields) for key in keys for text in key]

    def _numbered(self, part: Written) -> Part:
        names = list(self.columns)
        members = tuple(KeyPart(names.index(name), derivation) for name, derivation in part.members)
        if part.function in WORD_FUNCTIONS:
            words = Words(members)
            if self.words:
                common = tuple(self.words.words[member.column] for member in members)
                words = replace(words, common=common, records=self.words.records)
            if part.function == "tokens":
                return replace(words, similarity=part.number)
            return replace(words, most_records=part.number)
        if part.function:
            return AnyOf(members) if part.function == "any" else Unordered(members)
        return members[0]
