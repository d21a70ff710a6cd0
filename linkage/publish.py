"""Putting results in place whole, and never over anything that we did not write.

A run works in a hidden folder inside the output. On success, renames take the old entries out and
bring the new ones in. The manifest leaves first and arrives last, so a folder that has one is
complete. A journal is written beforehand, so that the renames can be undone, by this run or, if it
is killed, by the next. On an object store a rename is many copies, so none is taken to be atomic.
"""

from __future__ import annotations

import errno
import hashlib
import json
import os
import uuid
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from linkage.errors import InputError
from linkage.storage import Storage, storage_for

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

MANIFEST = "_manifest.json"
LOCK = ".linkage-lock"
WORK = ".linkage-work-"
FORMAT = "spark-linkage manifest 1"

StrPath = str | os.PathLike[str]
Files = dict[str, str]  # path inside the output -> fingerprint


@dataclass(frozen=True)
class Output:
    """A locked folder. The entries written to `staging` move to it on `commit`."""

    storage: Storage
    folder: str
    work: str
    entries: Collection[str]

    @property
    def staging(self) -> str:
        return f"{self.work}/new"

    def commit(self, **notes: str) -> None:
        """The notes go in the manifest."""
        if not self.storage.exists(f"{self.work}/claimed"):
            # A lease lapses while its holder is stalled, and the next run clears away its work.
            raise InputError(f"Another run has taken over {self.folder}. Nothing was published.")
        _commit(self.storage, self.folder, self.work, self.entries, notes)


@contextmanager
def publish(
    spark: SparkSession | None, path: StrPath, entries: Collection[str] | None = None
) -> Iterator[str]:
    """Yield a staging folder, whose entries move to the folder `path` if the block succeeds.

    `entries` names all that the block may write. Other files can then share the folder, and an
    entry that an earlier run wrote and this one does not is removed. Without it, any file that is
    not ours is taken to be in the way. Names that start with "_" are scratch and are discarded.
    """
    with claim(spark, path, entries) as output:
        yield output.staging
        output.commit()


@contextmanager
def claim(
    spark: SparkSession | None,
    path: StrPath,
    entries: Collection[str] | None,
    outdated: Collection[str] = (),
) -> Iterator[Output]:
    """As `publish`, but the caller commits. `outdated` entries go only if we wrote them."""
    with ExitStack() as stack:
        with _refusing(path, "written"):
            storage = storage_for(spark, os.fspath(path))
            folder = storage.absolute(os.fspath(path))
            _lock(stack, storage, folder)
            ours = {file.split("/")[0] for file in _read_manifest(storage, folder)}
            replaced = {*(entries or ()), *ours.intersection(outdated)}
            _check_ours(storage, folder, _visible(storage, folder) if entries is None else replaced)
            # Never reused: the tasks of a killed run may still be writing to theirs.
            work = f"{folder}/{WORK}{uuid.uuid4().hex}"
            stack.callback(_abandon, storage, folder, work)
            storage.make_folder(f"{work}/new")
            storage.write(f"{work}/claimed", b"")
        yield Output(storage, folder, work, replaced)


def write_text(spark: SparkSession | None, path: StrPath, text: str) -> None:
    """Write a UTF-8 file whole or not at all, replacing any file of that name."""
    with _refusing(path, "written"):
        storage = storage_for(spark, os.fspath(path))
        target = storage.absolute(os.fspath(path))
        if storage.is_folder(target):
            raise InputError(f"{path} is a folder. Give the name of a file.")
        storage.make_folder(target.rpartition("/")[0] or "/")
        _write_whole(storage, target, text)


def read_text(spark: SparkSession | None, path: StrPath) -> str:
    """The content of a UTF-8 file."""
    with _refusing(path, "read"):
        content = storage_for(spark, os.fspath(path)).read(os.fspath(path))
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}).") from None


@contextmanager
def _refusing(path: StrPath, verb: str) -> Iterator[None]:
    """An unusable path is the user's to correct. A full disk is not bad input."""
    try:
        yield
    except BlockingIOError:
        raise InputError(f"Another run is writing to {path}. Wait, or write elsewhere.") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(f"{path} cannot be {verb}: {error.strerror}.") from error


def _lock(stack: ExitStack, storage: Storage, folder: str) -> None:
    """Lock the folder and clear up after killed runs."""
    if storage.exists(folder) and not storage.is_folder(folder):
        raise InputError(f"{folder} is a file. The output must be a folder.")
    storage.make_folder(folder)
    stack.enter_context(storage.lock(f"{folder}/{LOCK}"))
    for name in storage.names(folder):
        if name.startswith(WORK):
            _abandon(storage, folder, f"{folder}/{name}")


def _commit(
    storage: Storage, folder: str, work: str, entries: Collection[str], notes: dict[str, str]
) -> None:
    written = _visible(storage, f"{work}/new")
    replaced = sorted({*written, *entries})
    recorded = _check_ours(storage, folder, replaced)
    files = {file: mark for file, mark in recorded.items() if file.split("/")[0] not in replaced}
    files |= _fingerprints(storage, f"{work}/new", written)
    manifest = json.dumps({"format": FORMAT, "files": files, **notes}, indent=1, sort_keys=True)
    storage.write(f"{work}/new/{MANIFEST}", manifest.encode())

    storage.make_folder(f"{work}/old")
    _write_whole(storage, f"{work}/journal", json.dumps(written))
    for name in [MANIFEST, *replaced]:
        if storage.exists(f"{folder}/{name}"):
            storage.move(f"{folder}/{name}", f"{work}/old/{name}")
    storage.write(f"{work}/cleared", b"")
    for name in [*written, MANIFEST]:
        storage.move(f"{work}/new/{name}", f"{folder}/{name}")
    storage.remove(f"{work}/journal")


def _abandon(storage: Storage, folder: str, work: str) -> None:
    """Undo a commit that did not finish, if there is one, and remove the working folder."""
    if storage.exists(f"{work}/journal"):
        if storage.exists(f"{work}/cleared"):  # so whatever has these names is new
            for name in [MANIFEST, *json.loads(storage.read(f"{work}/journal"))]:
                storage.remove(f"{folder}/{name}")
            storage.remove(f"{work}/cleared")
        _restore(storage, f"{work}/old", folder)
        storage.remove(f"{work}/journal")
    with suppress(OSError):  # cancelled tasks may still be writing; the next run tries again
        storage.remove(work)


def _restore(storage: Storage, old: str, folder: str) -> None:
    """Move files back one by one, over any that a half-done rename left behind."""
    names = storage.names(old) if storage.exists(old) else []
    for name in sorted(names, key=lambda name: name == MANIFEST):
        if storage.is_folder(f"{old}/{name}"):
            storage.make_folder(f"{folder}/{name}")
            _restore(storage, f"{old}/{name}", f"{folder}/{name}")
        else:
            storage.move(f"{old}/{name}", f"{folder}/{name}")


def _check_ours(storage: Storage, folder: str, names: Collection[str]) -> Files:
    """Refuse unless these entries hold only what the manifest records, and return that."""
    recorded = _read_manifest(storage, folder)
    for file, mark in _fingerprints(storage, folder, names).items():
        if recorded.get(file) != mark:
            cause = "has changed since linkage wrote it" if file in recorded else "is not linkage's"
            raise _in_the_way(f"{folder}/{file}", cause)
    return recorded


def _read_manifest(storage: Storage, folder: str) -> Files:
    path = f"{folder}/{MANIFEST}"
    if not storage.exists(path):
        return {}
    with suppress(ValueError):
        match json.loads(storage.read(path)):
            case {"format": version, "files": dict(files)} if version == FORMAT:
                return files
    raise _in_the_way(path, "is not linkage's")


def _in_the_way(path: str, cause: str) -> InputError:
    return InputError(f"{path} is in the way, and {cause}. Move it, or choose another output.")


def _fingerprints(storage: Storage, folder: str, names: Collection[str]) -> Files:
    """A digest of each small file, which people may edit, and the size of the rest."""
    files: Files = {}
    for name in names:
        path = f"{folder}/{name}"
        if storage.is_folder(path):
            inner = [f"{name}/{child}" for child in storage.names(path) if child != ".DS_Store"]
            files |= _fingerprints(storage, folder, inner)
        elif storage.exists(path):
            size = storage.size(path)
            editable = size < 2**24 and not name.endswith((".parquet", ".crc"))
            files[name] = hashlib.sha256(storage.read(path)).hexdigest() if editable else str(size)
    return files


def _visible(storage: Storage, folder: str) -> list[str]:
    return [name for name in storage.names(folder) if not name.startswith((".", "_"))]


def _write_whole(storage: Storage, path: str, text: str) -> None:
    draft = f"{path.rpartition('/')[0]}/.linkage-draft-{uuid.uuid4().hex}"
    try:
        storage.write(draft, text.encode())
        storage.move(draft, path)
    finally:
        storage.remove(draft)
