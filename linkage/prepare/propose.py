"""The fields of a job: which columns correspond across the sources, and which are left out."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from linkage.job.schema import MAX_FIELDS
from linkage.prepare.glimpse import Glimpse
from linkage.prepare.guess import PERSONAL_NUMBER, Guess, guess_column, name_words
from linkage.read.columns import loose
from udfs.clean import Cleaning, clean

# What a column of free text can be split into, to meet another source's separate columns.
SPLITS = {
    "full_name": {
        "name.given": Guess("given_name", "given"),
        "name.surname": Guess("surname", "surname"),
    },
    "address": {
        "address.house_number": Guess("house_number", "house number"),
        "address.street": Guess("street", "street"),
        "address.city": Guess("city", "city"),
        "address.postcode": Guess("postcode", "postcode"),
    },
}
VAGUE_TYPES = ("text", "category", "number", "identifier")
# Meanings that correspond when no column has the same one.
AKIN = ({"birth", "birth year"}, {"phone", "mobile"})
SAME_VALUES = 0.3  # the overlap at which columns correspond with no help from their names


@dataclass(frozen=True, eq=False)
class Column:
    source: str
    name: str
    guess: Guess
    values: pa.Array
    part: str | None = None

    @cached_property
    def counts(self) -> Counter[str]:
        kind = self.guess.type if self.guess.type not in VAGUE_TYPES else "category"
        cleaning = Cleaning(kind, self.guess.format, missing=self.guess.missing, part=self.part)
        return Counter(clean(self.values, cleaning).drop_null().to_pylist())


@dataclass(frozen=True)
class Proposal:
    name: str
    type: str
    columns: tuple[Column, ...]  # one for each source that has it
    doubt: str = ""  # why it is left out


def propose_fields(glimpses: Mapping[str, Glimpse]) -> list[Proposal]:
    first, *others = _with_parts([list(_columns(*item)) for item in glimpses.items()])
    groups = [[column] for column in first]
    for columns in others:
        groups += [[column] for column in _join(groups, columns)]
    whole = {(c.source, c.name) for g in groups if len(g) == len(glimpses) for c in g}
    proposals: list[Proposal] = []
    for group in groups:
        spare = all(c.part or (c.source, c.name) in whole for c in group)
        if all(c.part for c in group) or (len(group) < len(glimpses) and spare):
            continue
        proposal = _propose(group, len(glimpses))
        if not proposal.doubt and sum(not p.doubt for p in proposals) == MAX_FIELDS:
            proposal = replace(proposal, doubt=f"a job has at most {MAX_FIELDS} fields")
        while proposal.name.lower() in {p.name.lower() for p in proposals}:
            proposal = replace(proposal, name=f"{proposal.name}_2")
        proposals.append(proposal)
    return proposals


def overlap(a: Counter[str], b: Counter[str]) -> float:
    """The share of values that two columns have in common.

    >>> overlap(Counter("MMMF"), Counter("MF"))
    0.75
    """
    left, right = a.total(), b.total()
    return sum(min(a[value] / left, b[value] / right) for value in sorted(a.keys() & b.keys()))


def _columns(source: str, glimpse: Glimpse) -> Iterator[Column]:
    for name, values in glimpse.columns.items():
        guess = guess_column(name, values)
        # An id is a file's own, unless its name or shape says that it belongs to the person.
        if name != glimpse.id or guess.meaning or re.search(PERSONAL_NUMBER, name_words(name)):
            yield Column(source, name, guess, values)


def _with_parts(sources: list[list[Column]]) -> list[list[Column]]:
    """Add to each source the parts that it lacks as columns and another source has."""
    wanted = {column.guess.meaning for columns in sources for column in columns}
    extended = []
    for columns in sources:
        lacking = wanted - {column.guess.meaning for column in columns}
        parts = (
            replace(column, guess=guess._replace(missing=column.guess.missing), part=part)
            for column in columns
            for part, guess in SPLITS.get(column.guess.type, {}).items()
            if guess.meaning in lacking
        )
        extended.append([*columns, *(p for p in parts if p.counts.total() > len(p.values) / 4)])
    return extended


def _join(groups: list[list[Column]], columns: list[Column]) -> list[Column]:
    """Put one source's columns in the groups that they fit best. Returns those that fit none."""
    fits = [(_likeness(g[0], column), g, column) for g in groups for column in columns]
    left = list(columns)
    for likeness, group, column in sorted(fits, key=lambda fit: -fit[0]):
        if likeness and column in left and group[-1].source != column.source:
            group.append(column)
            left.remove(column)
    return left


def _likeness(a: Column, b: Column) -> float:
    """0 if they do not correspond."""
    same_name = loose(a.name) == loose(b.name) and not (a.part or b.part)
    # "name" may hold the whole name in one file and the surname in another.
    if same_name and a.guess.meaning and b.guess.meaning and a.guess.type != b.guess.type:
        same_name = not {a.guess.type, b.guess.type} & set(SPLITS)
    same_meaning = a.guess.meaning == b.guess.meaning != ""
    if same_name or same_meaning:
        return 2 * same_name + same_meaning + overlap(a.counts, b.counts)
    if {a.guess.meaning, b.guess.meaning} in AKIN:
        return SAME_VALUES
    if (a.guess.meaning and b.guess.meaning) or a.guess.doubt or b.guess.doubt:
        return 0
    # Any two columns of flags or small counts look alike.
    if min(len(a.counts), len(b.counts)) < 10 and all(map(str.isdigit, a.counts)):
        return 0
    shared = overlap(a.counts, b.counts)
    return shared if shared > SAME_VALUES and len(a.counts) > 2 else 0


def _propose(group: list[Column], sources: int) -> Proposal:
    plain = [column for column in group if not column.part]
    kinds = [column.guess.type for column in plain]
    # A name can be read as an initial, and a date as a year, but not the other way round.
    kind = min(kinds, key=lambda k: (k not in ("initial", "year"), k in VAGUE_TYPES))
    doubt = next((column.guess.doubt for column in group if column.guess.doubt), "")
    if len(group) < sources:
        doubt = doubt or "not every source has a column like it"
    elif kind != "date" and any(column.guess.format for column in group):
        doubt = doubt or "a spreadsheet's day numbers can be compared only with dates"
    elif kind == "category" and not all(overlap(group[0].counts, c.counts) for c in group):
        initials = [Counter(value[0] for value in c.counts.elements()) for c in group]
        if group[0].guess.meaning == "sex" and all(overlap(initials[0], i) > 0.5 for i in initials):
            kind = "initial"  # F meets Female
        else:
            doubt = doubt or "the sources code it differently, which `words` can put right"
    return Proposal(plain[0].name, kind, tuple(group), doubt)
