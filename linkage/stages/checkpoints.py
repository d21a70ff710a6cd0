"""Where a run keeps its stages' results: on the executors, or in a folder that outlives it."""

import json
import uuid
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple, Protocol

from pyspark.sql import SparkSession

from linkage.spark.post import Post
from linkage.spark.scratch import folder_beside
from linkage.stages import ALL_STAGES
from linkage.storage.local import LocalStorage
from linkage.storage.shelf import MountedShelf, SparkShelf, on_one_machine

FOLDER = ".linkage-checkpoints"
SORTING = f"{FOLDER}/sorting"
FORMAT_VERSION = 1


class Checkpoint(NamedTuple):
    notes: dict[str, Any]  # as JSON holds them
    posts: dict[str, Post]


class Store(Protocol):
    def keep(self, post: Post) -> Post:
        """The same parcels, computed only once."""

    def recall(self, stage: str) -> Checkpoint | None: ...

    def record(self, stage: str, checkpoint: Checkpoint) -> Checkpoint:
        """The same checkpoint, as kept. Other posts that were kept for the stage may be gone."""

    def discard(self) -> None: ...


def temporary_store(spark: SparkSession) -> Store:
    """For a run with no output folder. On one machine, files are quicker than Spark's cache."""
    if not on_one_machine(spark):
        return Persisted()
    folder = f"{folder_beside(spark)}/{uuid.uuid4().hex}"
    shelf = MountedShelf(spark, LocalStorage(), scratch=f"{folder}/{SORTING}")
    return Checkpoints(shelf, folder, dict.fromkeys(ALL_STAGES, ""))


class Persisted(ExitStack):
    """On the executors' disks, until it is discarded."""

    def keep(self, post: Post) -> Post:
        self.callback((kept := post.stored()).release)
        return kept

    def recall(self, stage: str) -> Checkpoint | None:
        return None

    def record(self, stage: str, checkpoint: Checkpoint) -> Checkpoint:
        return checkpoint

    def discard(self) -> None:
        self.close()


class Checkpoints:
    """Each post has a folder whose name is never used again, as a killed run's tasks may still be
    writing. STAGE.json names a stage's folders and is written last. The caller holds the lock.
    """

    def __init__(self, shelf: SparkShelf, output: str, fingerprints: Mapping[str, str]) -> None:
        """`fingerprints` has the stages in order. What does not match them is removed."""
        self.folder, self._shelf, self._fingerprints = f"{output}/{FOLDER}", shelf, fingerprints
        self._names: dict[Post, str] = {}
        self._found: dict[str, Checkpoint] = {}
        for stage in fingerprints:
            if (checkpoint := self._open(stage)) is None:
                break  # the later stages were made from one that is gone
            self._found[stage] = checkpoint
        self.tidy()

    def keep(self, post: Post) -> Post:
        if post not in self._names:
            name = uuid.uuid4().hex
            post = self._shelf.put(post, f"{self.folder}/{name}")
            self._names[post] = name
        return post

    def recall(self, stage: str) -> Checkpoint | None:
        return self._found.get(stage)

    def record(self, stage: str, checkpoint: Checkpoint) -> Checkpoint:
        posts = {name: self.keep(post) for name, post in checkpoint.posts.items()}
        record = {
            "format_version": FORMAT_VERSION,
            "fingerprint": self._fingerprints[stage],
            "posts": {name: self._names[post] for name, post in posts.items()},
            "notes": checkpoint.notes,
        }
        self._shelf.storage.write(f"{self.folder}/{stage}.json", json.dumps(record).encode())
        self._found[stage] = Checkpoint(checkpoint.notes, posts)
        self.tidy()
        return self._found[stage]

    def tidy(self) -> None:
        """Remove all that no finished stage needs."""
        if not self._found:
            return self._remove(self.folder)
        used = {self._names[post] for _, posts in self._found.values() for post in posts.values()}
        used |= {f"{stage}.json" for stage in self._found}
        for name in set(self._shelf.storage.names(self.folder)) - used:
            self._remove(f"{self.folder}/{name}")

    def discard(self) -> None:
        self._remove(f"{self.folder}/{next(iter(self._fingerprints))}.json")  # voids the rest
        self._remove(self.folder)

    def _remove(self, path: str) -> None:
        with suppress(OSError):  # cancelled tasks may still be writing; the next run tries again
            self._shelf.storage.remove(path)

    def _open(self, stage: str) -> Checkpoint | None:
        path = f"{self.folder}/{stage}.json"
        if not self._shelf.storage.exists(path):
            return None
        try:
            record = json.loads(self._shelf.storage.read(path))
        except ValueError:  # cut short
            return None
        wanted = {"format_version": FORMAT_VERSION, "fingerprint": self._fingerprints[stage]}
        if any(record.get(key) != value for key, value in wanted.items()):
            return None
        posts = {}
        for name, folder in record["posts"].items():
            if (post := self._shelf.get(f"{self.folder}/{folder}")) is None:
                return None
            posts[name], self._names[post] = post, folder
        return Checkpoint(record["notes"], posts)
