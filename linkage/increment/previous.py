"""An earlier run's folder, and the state that it kept for the next."""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pydantic
from pyspark.sql import DataFrame

from linkage.cluster.resolution import CLUSTER_COLUMNS
from linkage.errors import InputError
from linkage.estimate.stored import Trained
from linkage.publish import MANIFEST, read_text
from linkage.spark.post import Post
from linkage.stages.fingerprints import Marks
from linkage.storage import escape
from linkage.storage.shelf import SparkShelf

STATE = "state"
POSTS = ("shards", "digests", "edges", "pairs", "clusters")


class State(pydantic.BaseModel):
    """state/state.json. Beside it is a folder of parcels for each of POSTS."""

    format_version: Literal[1] = 1
    version: str
    settings: str  # fingerprints of the job and the model
    model: str
    obstacle: str | None  # why the next run cannot be an increment; the posts are then absent
    by_component: bool  # the edges are in whole components, from which alone the results came
    marks: list[Marks]
    records: list[int]
    edges: int
    crowding: float = math.inf  # of the blocks, at most
    input: dict[str, Any]
    tally: dict[str, Any]


@dataclass(frozen=True)
class Previous:
    shelf: SparkShelf
    folder: str
    manifest: dict[str, Any]

    @classmethod
    def find(cls, shelf: SparkShelf, path: str) -> "Previous | None":
        """None unless the folder holds the whole result of a run."""
        folder = shelf.storage.absolute(path)
        if not shelf.storage.exists(f"{folder}/{MANIFEST}"):
            return None
        try:
            manifest = json.loads(shelf.storage.read(f"{folder}/{MANIFEST}"))
            linked = any(file.startswith("clusters/") for file in manifest["files"])
        except (ValueError, LookupError, TypeError):
            return None
        return cls(shelf, folder, manifest) if linked else None

    @property
    def has_lasting_ids(self) -> bool:
        entries = {file.split("/")[0] for file in self.manifest["files"]}
        return bool(entries & {STATE, "cluster_changes"})

    def is_result_of(self, run: str) -> bool:
        """Whether the run with this fingerprint wrote it, and nothing has been removed since."""
        return self.manifest.get("run") == run and all(map(self._has, self.manifest["files"]))

    def check_ids(self) -> None:
        for file in self.manifest["files"]:
            if file.startswith("clusters/") and file.endswith(".parquet") and not self._has(file):
                raise InputError(
                    f"{self.folder}/{file} is missing, so the cluster ids cannot be carried over. "
                    "Restore it, or start afresh in an empty output."
                )

    @cached_property
    def summary(self) -> dict[str, Any]:
        return dict(json.loads(self._text("summary.json")))

    @property
    def generation(self) -> int:
        return int(self.summary.get("cluster_changes", {}).get("generation", 0))

    @cached_property
    def state(self) -> State | None:
        """None if there is none that this version can read."""
        if not self._has(f"{STATE}/state.json"):
            return None
        try:
            return State.model_validate_json(self._text(f"{STATE}/state.json"))
        except pydantic.ValidationError:
            return None

    @cached_property
    def posts(self) -> dict[str, Post]:
        """Empty unless all are whole."""
        found = {name: self.shelf.get(f"{self.folder}/{STATE}/{name}") for name in POSTS}
        whole = {name: post for name, post in found.items() if post is not None}
        return whole if len(whole) == len(POSTS) else {}

    @cached_property
    def model(self) -> Trained:
        return Trained.from_json(self._text("model.json"), f"{self.folder}/model.json")

    def clusters(self) -> DataFrame:
        schema = ", ".join(f"{name} {kind}" for name, kind in CLUSTER_COLUMNS.items())
        return self.shelf.spark.read.schema(schema).parquet(escape(f"{self.folder}/clusters"))

    def _has(self, name: str) -> bool:
        return self.shelf.storage.exists(f"{self.folder}/{name}")

    def _text(self, name: str) -> str:
        return read_text(self.shelf.spark, f"{self.folder}/{name}")


def write_state(shelf: SparkShelf, staging: str, state: State, posts: dict[str, Post]) -> None:
    shelf.storage.make_folder(f"{staging}/{STATE}")
    for name, post in posts.items():
        shelf.put(post, f"{staging}/{STATE}/{name}")
    shelf.storage.write(f"{staging}/{STATE}/state.json", state.model_dump_json().encode())
