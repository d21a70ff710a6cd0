"""What a reviewer sees: the records as they were written, with their differences marked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import chain, groupby
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.explain.lookup import trimmed_id
from linkage.job import Job
from linkage.job.layout import Layout
from linkage.job.schema import Source
from linkage.read import read_errors
from linkage.review.labels import Name
from linkage.review.queue import Question
from linkage.standardise.shards import DayOrders, cleaning_of, select_text, title
from udfs.clean import Cleaning, clean, part

LONGEST_VALUE = 1000  # characters shown
LEAST_ALIKE = 0.5  # values that share less are marked whole

Row = list[str]  # a record's value for each column
Pieces = list[tuple[str, bool]]  # text, and whether it differs


@dataclass(frozen=True)
class Cards:
    columns: list[str]
    values: dict[Name, Row]
    cleaned: dict[Name, Row] = field(default_factory=dict)  # F and Female are no difference

    @classmethod
    def fetch(
        cls,
        job: Job,
        sources: Mapping[str, DataFrame],
        questions: Iterable[Question],
        day_first: DayOrders,
    ) -> "Cards":
        layout, written = Layout.of(job), {}
        names = {name for q in questions for name in (q.left, q.right, *q.rivals)}
        for source in job.sources:
            if ids := sorted(id_ for own, id_ in names if own == source.name):
                written[source.name] = _written(layout, source, sources[source.name], ids)
        return cls.of(layout, written, day_first)

    @classmethod
    def of(
        cls, layout: Layout, written: Mapping[str, dict[str, Row]], day_first: DayOrders
    ) -> "Cards":
        """From each source's rows, by id."""
        forms = {
            source.name: _forms(layout, source, written[source.name], day_first)
            for source in layout.job.sources
            if source.name in written
        }
        columns = list(dict.fromkeys(chain(layout.columns, *forms.values())))
        shown, cleaned = (
            {
                (source, id_): [own[c][form][n].as_py() or "" if c in own else "" for c in columns]
                for source, own in forms.items()
                for n, id_ in enumerate(written[source])
            }
            for form in range(2)
        )
        return cls(columns, shown, cleaned)

    def verdicts(self, question: Question) -> list[str]:
        rows = self.cleaned or self.values
        return list(map(verdict, rows[question.left], rows[question.right]))

    def card(self, question: Question) -> dict[str, Any]:
        names = [question.left, question.right, *question.rivals]
        values = (self.values[name] for name in names)
        rows = [
            {
                "field": column,
                "verdict": said,
                "sides": differences(a, b) if said == "differs" else _unmarked(a, b),
                "rivals": rivals,
            }
            for column, said, a, b, *rivals in zip(
                self.columns, self.verdicts(question), *values, strict=True
            )
        ]
        return {"records": names, "probability": question.probability, "rows": rows}


def _written(layout: Layout, source: Source, frame: DataFrame, ids: list[str]) -> dict[str, Row]:
    text = select_text(layout, source, frame)
    cells = (F.substring(text[n + 1], 1, LONGEST_VALUE) for n in range(len(layout.columns)))
    id_ = trimmed_id(text)
    with read_errors():
        rows = text.where(id_.isin(ids)).select(id_, *cells).take(len(ids) + 1)
    if sorted(row[0] for row in rows) != ids:
        raise InputError(f"{title(source)} has changed since the run. Run the job again.")
    return {row[0]: [(value or "").strip() for value in row[1:]] for row in rows}


def _forms(
    layout: Layout, source: Source, rows: dict[str, Row], day_first: DayOrders
) -> dict[str, tuple[pa.Array, pa.Array]]:
    """Each column as shown, and as compared."""
    forms, orders = {}, day_first.get(source.name, {})
    for number, (name, own) in enumerate(layout.columns.items()):
        cleaning = replace(cleaning_of(name, own, source), day_first=orders.get(name))
        raw = pa.array([row[number] for row in rows.values()], pa.string())
        forms[name] = _part(raw, cleaning), clean(raw, cleaning)
        if cleaning.part:  # which may have been split wrongly
            forms[f"{own.columns.get(source.name, name)} (whole)"] = raw, raw
    return forms


def _part(values: pa.Array, cleaning: Cleaning) -> pa.Array:
    if not cleaning.part:
        return values
    parser, _, name = cleaning.part.partition(".")
    return part(values, parser, name, cleaning.words)


def _unmarked(left: str, right: str) -> tuple[Pieces, Pieces]:
    return [(left, False)], [(right, False)]


def verdict(left: str, right: str) -> str:
    if not (left and right):
        return "missing"
    return "same" if left.casefold() == right.casefold() else "differs"


def differences(left: str, right: str) -> tuple[Pieces, Pieces]:
    """Case is no difference.

    >>> differences("Jon", "JOHN")
    ([('Jon', False)], [('JO', False), ('H', True), ('N', False)])
    >>> differences("08-22", "08-02")[0]
    [('08-', False), ('2', True), ('2', False)]
    """
    if verdict(left, right) != "differs":
        return _unmarked(left, right)
    a, b = ([letter.casefold() for letter in text] for text in (left, right))
    blocks = SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
    shared = [(i + step, j + step) for i, j, size in blocks for step in range(size)]
    # In dates and codes, the place of a character matters more than the longest common run.
    in_place = [(n, n) for n, (x, y) in enumerate(zip(a, b, strict=False)) if x == y]
    if len(a) == len(b) and len(in_place) >= len(shared):
        shared = in_place
    if 2 * len(shared) < LEAST_ALIKE * (len(a) + len(b)) and a[: len(b)] != b[: len(a)]:
        shared = []
    return _pieces(left, {i for i, _ in shared}), _pieces(right, {j for _, j in shared})


def _pieces(text: str, shared: set[int]) -> Pieces:
    runs = groupby(range(len(text)), lambda place: place not in shared)
    return [("".join(text[place] for place in run), differs) for differs, run in runs]
