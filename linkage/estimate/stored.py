"""model.json: a model, with the job and the thresholds that it was fitted for."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pydantic

from linkage.errors import InputError
from linkage.estimate.model import Model, ModelClass, Table
from linkage.job import Job
from linkage.job.layout import Layout
from udfs.block.frequencies import Frequencies
from udfs.compare.levels import GROUPS
from udfs.compare.vocabulary import Fields
from udfs.resolve.decisions import Rule, Threshold

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Trained:
    """Everything needed to score and decide again."""

    job: Job  # with its passes written out
    model: Model
    rule: Rule
    floors: np.ndarray  # (scopes,) the least weight worth keeping
    day_first: dict[str, dict[str, bool]]  # as settled from the data, by source and column
    training: dict[str, Any] | None = None  # what the summary says of it

    def to_json(self) -> str:
        return self._stored().model_dump_json(by_alias=True, exclude_unset=True)

    def digest(self) -> str:
        """The same for models that weigh and decide alike."""
        numbers = self._stored().model_dump_json(exclude={"job", "day_first", "training"})
        return hashlib.sha256(numbers.encode()).hexdigest()

    def _stored(self) -> "_Stored":
        model, rule = self.model, self.rule
        return _Stored(
            format_version=1,
            job=self.job,
            day_first=self.day_first,
            records=model.fields.records,
            levels={c.name: c.level_names for c in model.fields.comparisons},
            classes=list(model.classes),
            sizes=model.sizes.tolist(),
            prior_weights=rule.prior_weights.tolist(),
            link=rule.link,
            possible=rule.possible,
            floors=self.floors.tolist(),
            tables=[(table.field, table.parents, table.logs.tolist()) for table in model.tables],
            values=list(map(_Frequencies.of, model.fields.values)),
            words=list(map(_Frequencies.of, model.fields.words)),
            training=self.training,
        )

    @classmethod
    def from_json(cls, text: str, name: str = "model.json") -> "Trained":
        try:
            content = json.loads(text)
            if isinstance(content, dict) and content.get("format_version", 1) != FORMAT_VERSION:
                raise InputError(f"{name} was written by a later version of linkage.")
            stored = _Stored.model_validate(content)
        except json.JSONDecodeError as error:
            raise InputError(f"{name} is not JSON: {error}.") from None
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{name}: {'.'.join(map(str, first['loc']))}: {first['msg']}."
            ) from None
        try:
            trained = cls._open(stored)
            _check_shapes(trained)
        except (LookupError, ValueError):
            raise InputError(f"{name} is damaged: its parts do not fit together.") from None
        return trained

    @classmethod
    def _open(cls, stored: "_Stored") -> "Trained":
        # A type's default levels may have changed since, so the stored ones are stated.
        stated = {
            n: f.model_copy(update={"levels": tuple(stored.levels[n])})
            for n, f in stored.job.fields.items()
        }
        layout, decision = (
            Layout.of(stored.job.model_copy(update={"fields": stated})),
            stored.job.decision,
        )
        values, words = (tuple(f.open() for f in kind) for kind in (stored.values, stored.words))
        model = Model(
            Fields(layout.comparisons, values, words, stored.records),
            tuple(Table(field, parents, np.array(logs)) for field, parents, logs in stored.tables),
            tuple(stored.classes),
            np.array(stored.sizes),
        )
        priors, greedy = np.array(stored.prior_weights), decision.assignment == "greedy"
        rule = Rule(layout.scopes, priors, stored.link, stored.possible, decision.margin, greedy)
        floors = np.array(stored.floors)
        return cls(layout.job, model, rule, floors, stored.day_first, stored.training)


def _check_shapes(trained: Trained) -> None:
    """The kernel does not check its indices."""
    model, scopes = trained.model, len(trained.rule.scopes.sources)
    fields, count = model.fields, len(model.fields.comparisons)
    fits = [
        model.sizes.shape == (scopes, len(model.classes)),
        0 < model.match_classes < len(model.classes),
        len(trained.floors) == len(trained.rule.prior_weights) == scopes,
        len(fields.values) == len(fields.words) == count,
        *(len(f.hashes) == len(f.magnitudes) for f in (*fields.values, *fields.words)),
        *(0 <= table < len(model.tables) for cls in model.classes for table in cls.tables),
    ]
    for field, parents, logs in model.tables:
        fits.append(len(parents) <= 2 and all(0 <= f < count for f in (field, *parents)))
        fits.append(logs.shape == (GROUPS ** len(parents), fields.comparisons[field].missing + 1))
    if not all(fits):
        raise ValueError


class _Strict(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", ser_json_inf_nan="strings")


class _Frequencies(_Strict):
    floor: int
    hashes: str  # base64 of little-endian uint64
    magnitudes: str  # base64 of uint8

    @classmethod
    def of(cls, table: Frequencies) -> "_Frequencies":
        hashes, magnitudes = (
            base64.b64encode(a.tobytes()).decode() for a in (table.hashes, table.magnitudes)
        )
        return cls(floor=table.floor, hashes=hashes, magnitudes=magnitudes)

    def open(self) -> Frequencies:
        hashes, magnitudes = map(base64.b64decode, (self.hashes, self.magnitudes))
        return Frequencies(
            np.frombuffer(hashes, "<u8"), np.frombuffer(magnitudes, np.uint8), self.floor
        )


class _Stored(_Strict):
    format_version: Literal[1]
    job: Job
    day_first: dict[str, dict[str, bool]]
    records: int
    levels: dict[str, list[str]]
    classes: list[ModelClass]
    sizes: list[list[float]]
    prior_weights: list[float]
    link: Threshold
    possible: Threshold
    floors: list[float]
    tables: list[tuple[int, tuple[int, ...], list[list[float]]]]
    values: list[_Frequencies]
    words: list[_Frequencies]
    training: dict[str, Any] | None = None
