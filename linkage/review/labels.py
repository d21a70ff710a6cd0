"""Labels, and the file that keeps them: a header, then one line of JSON for each answer."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pydantic

from linkage.errors import InputError
from linkage.publish import StrPath, read_text

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


FORMAT_VERSION = 1
LABELS, AUDIT = "spark-linkage labels", "spark-linkage audit"
MOST_LABELS = 200_000

Answer = Literal["match", "non_match", "unsure"]
Name = tuple[str, str]  # a record's source and id
Pair = tuple[Name, Name]  # the lesser name first


class Label(NamedTuple):
    left: Name
    right: Name
    answer: Answer | None  # None withdraws an earlier answer

    @property
    def pair(self) -> Pair:
        return pair_of(self.left, self.right)


_LABEL = pydantic.TypeAdapter(Label)


def pair_of(left: Name, right: Name) -> Pair:
    return min(left, right), max(left, right)


def checked(given: Any, where: str) -> Label:
    """A label from outside, with its ids trimmed as a source's are."""
    try:
        left, right, answer = _LABEL.validate_python(given)
    except pydantic.ValidationError:
        raise InputError(
            f"{where}: a label needs left and right, each a source and an id as text, and an "
            "answer of match, non_match or unsure."
        ) from None
    label = Label((left[0], left[1].strip()), (right[0], right[1].strip()), answer)
    if label.left == label.right:
        raise InputError(f"{where}: a label needs two different records.")
    return label


class Answers:
    """The last answer given for each pair, and where it was given."""

    def __init__(self, labels: Iterable[tuple[Label, str]] = ()) -> None:
        self.given: dict[Pair, Answer] = {}
        self.places: dict[Pair, str] = {}
        for label, place in labels:
            self.add(label, place)

    @classmethod
    def of(cls, labels: Iterable[Label] | Answers) -> Answers:
        if isinstance(labels, Answers):
            return labels
        places = ((label, f"labels[{number}]") for number, label in enumerate(labels))
        return cls((checked(label, place), place) for label, place in places)

    def copy(self) -> Answers:
        other = Answers()
        other.given, other.places = self.given.copy(), self.places.copy()
        return other

    def add(self, label: Label, place: str) -> None:
        self.given.pop(label.pair, None)
        if label.answer is not None:
            self.given[label.pair], self.places[label.pair] = label.answer, place
        if len(self.given) > MOST_LABELS:
            raise InputError(f"{place}: the limit is {MOST_LABELS:,} labelled pairs.")

    @property
    def digest(self) -> str:
        """The same for the same answers, in whatever order."""
        return hashlib.sha256(json.dumps(sorted(self.given.items())).encode()).hexdigest()

    def pairs(self, answer: Answer) -> list[Pair]:
        return [pair for pair, given in self.given.items() if given == answer]


def read_labels(path: StrPath, spark: SparkSession | None = None) -> list[Label]:
    """The labels that stand in a file."""
    return [Label(*pair, answer) for pair, answer in read_answers(spark, path)[1].given.items()]


def save_labels(path: StrPath, labels: Iterable[Label]) -> None:
    """Add labels to a local file, which is made if need be."""
    if os.path.exists(path):
        read_answers(None, path)
    given = [checked(label, f"labels[{number}]") for number, label in enumerate(labels)]
    append(path, given, header_of(LABELS))


def read_answers(
    spark: SparkSession | None, path: StrPath, kind: str = LABELS
) -> tuple[dict[str, Any], Answers]:
    """A file's header and answers. An empty file has neither."""
    rows = enumerate(read_text(spark, path).split("\n"), 1)
    lines = [(line, f"{path}, line {number}") for number, line in rows if line.strip()]
    if not lines:
        return {}, Answers()
    header = _json(*lines[0])
    found = header.get("format") if isinstance(header, dict) else None
    if (found, kind) == (AUDIT, LABELS):
        raise InputError(f"{path} is an audit, which is never trained on.")
    if found != kind:
        raise InputError(f"{path} should start with the line {json.dumps(header_of(kind))}.")
    if header.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} was written by a later version of linkage.")
    return header, Answers((checked(_json(*line), line[1]), line[1]) for line in lines[1:])


def header_of(kind: str) -> dict[str, Any]:
    return {"format": kind, "format_version": FORMAT_VERSION}


def append(path: StrPath, labels: Iterable[Label], header: Mapping[str, Any]) -> None:
    """Add to a local file, which is on the disk when this returns."""
    try:
        with open(path, "a+b", buffering=0) as file:
            size, lines = file.seek(0, os.SEEK_END), [label._asdict() for label in labels]
            text = "".join(f"{json.dumps(line)}\n" for line in ([] if size else [header]) + lines)
            unended = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
            content = (f"\n{text}" if unended else text).encode()
            if file.write(content) < len(content):
                file.truncate(size)
                raise InputError(f"{path} cannot be written: the disk is full.")
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def _json(line: str, where: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(f"{where} is not JSON: {error.msg}.") from None
