"""Which given names can stand for each other."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from nicknames import NickNamer


class Nicknames(NamedTuple):
    names: pa.Array  # name 0 is empty: it stands for every name that the table lacks
    related: np.ndarray  # (names, names) a name and its nickname, or two nicknames of one name
    tags: np.ndarray  # (names,) related names share a bit


@cache
def nickname_table() -> Nicknames:
    lookup = NickNamer().nickname_lookup
    families = [{name, *short} for name, short in sorted(lookup.items())]
    names = ["", *sorted(set().union(*families))]
    number = {name: position for position, name in enumerate(names)}
    related = np.zeros((len(names), len(names)), np.bool_)
    tags = np.zeros(len(names), np.uint64)
    for position, family in enumerate(families):
        members = np.array([number[name] for name in family])
        related[members[:, None], members] = True
        tags[members] |= np.uint64(1 << position % 64)
    return Nicknames(pa.array([name.upper() for name in names]), related, tags)
