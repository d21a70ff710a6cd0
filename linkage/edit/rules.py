"""The table of edits, as users write it."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pydantic
from pydantic import BeforeValidator, FiniteFloat

from linkage.edit.expressions import parse_condition
from linkage.errors import InputError, did_you_mean
from linkage.publish import StrPath, read_text
from udfs.edit.edits import Edits, Field

MOST_FIELDS = 200
MOST_EDITS = 2_000
MOST_VALUES = 5_000  # of all categories together


def _as_texts(values: Any) -> Any:
    """One value stands for a list of one. Codes are compared as text, the way Spark writes them."""
    listed = values if isinstance(values, list | tuple) else [values]
    return [str(value).lower() if isinstance(value, int) else value for value in listed]


Values = Annotated[list[str], BeforeValidator(_as_texts), pydantic.Field(min_length=1)]


class _Strict(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid")


class _Field(_Strict):
    values: Values | None = None
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None
    decimals: int | None = pydantic.Field(None, ge=0, le=9)
    cost: FiniteFloat = pydantic.Field(1.0, gt=0)
    fixed: bool = False

    @pydantic.model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        return {"values": given} if isinstance(given, list) else given

    @pydantic.model_validator(mode="after")
    def _one_kind(self) -> "_Field":
        if self.values and (self.min, self.max, self.decimals) != (None, None, None):
            raise ValueError("a field with values takes no min, max or decimals")
        return self


class _Edit(_Strict):
    never: dict[str, Values] = {}
    when: dict[str, Values] = {}
    require: str = ""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        return {"require": given} if isinstance(given, str) else given

    @pydantic.model_validator(mode="after")
    def _one_kind(self) -> "_Edit":
        if bool(self.never) == bool(self.require) or (self.never and self.when):
            raise ValueError('give either "never", or "require" with an optional "when"')
        return self


class _File(_Strict):
    fields: dict[str, _Field] = pydantic.Field(min_length=1, max_length=MOST_FIELDS)
    edits: dict[str, _Edit] = pydantic.Field({}, max_length=MOST_EDITS)


@dataclass(frozen=True)
class Rules:
    """Edits, the name of the edit that each row came from, and where they were written."""

    edits: Edits
    names: tuple[str, ...]
    origin: str

    @staticmethod
    def load(path: StrPath) -> "Rules":
        try:
            return Rules.parse(tomllib.loads(read_text(None, path)), str(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}.") from None

    @staticmethod
    def parse(settings: Mapping[str, Any], origin: str = "rules") -> "Rules":
        """Read a mapping of the same shape as the file."""
        try:
            file = _File.model_validate(settings)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            place, cause = ".".join(map(str, fault["loc"])), fault["msg"]
            raise InputError(f"{origin}: {place}: {cause.removeprefix('Value error, ')}.") from None
        fields = tuple(_field(name, field) for name, field in file.fields.items())
        values = sum(len(field.values) for field in fields)
        if values > MOST_VALUES:
            raise InputError(f"{origin} lists {values:,} values; the limit is {MOST_VALUES:,}.")
        rows = []
        for name, edit in [*_ranges(file), *file.edits.items()]:
            try:
                sets = _sets(edit.never or edit.when, fields)
                rows += [(name, sets, sums) for sums in _sums(edit, fields)]
            except InputError as error:
                raise InputError(f"{origin}: edits.{name}: {error}") from None
        all_sets = np.array([row[1] for row in rows], bool).reshape(len(rows), values)
        all_sums = np.array([row[2] for row in rows]).reshape(len(rows), len(fields) + 1)
        edits = Edits(fields, all_sets, all_sums[:, :-1], -all_sums[:, -1])
        return Rules(edits, tuple(row[0] for row in rows), origin)


def _field(name: str, given: _Field) -> Field:
    values = tuple(dict.fromkeys(given.values or ()))
    return Field(name, values, given.decimals, given.cost, given.fixed)


def _ranges(file: _File) -> list[tuple[str, _Edit]]:
    """A field's range is a pair of edits like any other."""
    return [
        (f"{name}.{end}", _Edit(require=f"`{name.replace('`', '``')}` {sign} {limit!r}"))
        for name, field in file.fields.items()
        for end, sign, limit in [("min", ">=", field.min), ("max", "<=", field.max)]
        if limit is not None
    ]


def _sums(edit: _Edit, fields: tuple[Field, ...]) -> list[np.ndarray]:
    impossible = np.append(np.zeros(len(fields)), 1.0)
    return parse_condition(edit.require, fields) if edit.require else [impossible]


def _sets(chosen: dict[str, list[str]], fields: tuple[Field, ...]) -> list[bool]:
    domains = {field.name: field.values for field in fields if field.values}
    for name, values in chosen.items():
        if name not in domains:
            raise InputError(f'"{name}" is not a field with values.{did_you_mean(name, domains)}')
        for value in values:
            if value not in domains[name]:
                advice = did_you_mean(value, domains[name])
                raise InputError(f'"{value}" is not a value of "{name}".{advice}')
    return [value in chosen.get(name, domains[name]) for name in domains for value in domains[name]]
