"""What a pass is made of."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from udfs.block.frequencies import Frequencies

MOST_WORDS = 8  # keys that a record takes from its words


class Derivation(NamedTuple):
    """A function from a value to a blocking key, such as ("prefix", "3")."""

    function: str
    argument: str = ""


class KeyPart(NamedTuple):
    column: int
    derivation: Derivation | None = None


@dataclass(frozen=True)
class AnyOf:
    """Agrees when a member of one record equals a member of the other, whichever they are."""

    members: tuple[KeyPart, ...]


@dataclass(frozen=True)
class Unordered:
    """Agrees when the members have the same values, in any order."""

    members: tuple[KeyPart, ...]


@dataclass(frozen=True)
class Words:
    """Agrees when two records share a word that both use as a key, in any of the members."""

    members: tuple[KeyPart, ...]
    most_records: float = math.inf  # a commoner word is no key
    similarity: float = 0.0  # only enough words are keys to find the pairs this alike
    # Counted in the input, for each member:
    common: tuple[Frequencies, ...] = field(default=(), compare=False, repr=False)
    records: int = field(default=0, compare=False)


Part = KeyPart | AnyOf | Unordered | Words
Pass = tuple[Part, ...]


class ResidualPass(tuple[Part, ...]):
    """A pass over the records that the passes before it left unlinked."""


def is_plain(parts: Pass) -> bool:
    """Whether each part meets only itself in the other record."""
    return all(isinstance(part, KeyPart) for part in parts)


def columns_of(parts: Pass) -> set[int]:
    members = ((part,) if isinstance(part, KeyPart) else part.members for part in parts)
    return {member.column for own in members for member in own}


def keys_a_record(parts: Pass) -> int:
    """The most keys that a record can have in a pass."""
    return math.prod(
        MOST_WORDS if isinstance(part, Words) else len(part.members)
        for part in parts
        if isinstance(part, Words | AnyOf)
    )


def key_rows(passes: tuple[Pass, ...]) -> np.ndarray:
    """(passes + 1,) where each pass's rows start in an array of keys, and where the last ends."""
    return np.cumsum([0, *map(keys_a_record, passes)], dtype=np.int64)
