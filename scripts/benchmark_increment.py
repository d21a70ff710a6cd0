#!/usr/bin/env python3
"""Time an increment against a full run, and check that they agree and that the ids last.

The job's sources must be Parquet, under relative paths. A share of their records is held back and
then added: first as new files, and then with every file replaced, as by a fresh export. There are
two full runs: "first" trains and keeps the state, and "full" scores all the records with its model.
"""

import argparse
import json
import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from benchmark_linkage import KEY, measure, report

from udfs.hashing import hash_strings, mix

PAIR = [f"{name}_{side}" for side in "lr" for name in KEY]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=Path, metavar="JOB.toml")
    parser.add_argument("--work", type=Path, required=True, help="a new folder for all the files")
    parser.add_argument("--share", type=float, default=0.01, help="of the records, to be added")
    arguments = parser.parse_args()
    work = arguments.work
    held_back = hold_back(arguments.job, work, arguments.share)
    follow = ["--incremental", "--previous", str(work / "first")]

    runs = {"first": run(work, "first", "--incremental")}
    for folder, records in held_back.items():
        pq.write_table(records, folder / "added.parquet")
    runs["added"] = run(work, "added", *follow)
    for file in (file for folder in held_back for file in folder.iterdir()):
        file.touch()
    runs["replaced"] = run(work, "replaced", *follow)
    runs["full"] = run(work, "full", "--model", str(work / "first/model.json"))

    for name in ("added", "replaced"):
        if "increment" not in json.loads((work / name / "summary.json").read_text()):
            raise SystemExit(f"The run {name} was not an increment.")
        shares = {f"share_of_{of}": round(runs[name] / runs[of], 3) for of in ("first", "full")}
        report(f"{name}, checked", shares | compare(work / "first", work / name, work / "full"))


def hold_back(job: Path, work: Path, share: float) -> dict[Path, pa.Table]:
    """Copy the job and most of its records. Returns the rest, by the folder they belong in."""
    work.mkdir(parents=True)
    shutil.copy(job, work / "job.toml")
    rng, held_back = np.random.default_rng(0), {}
    for source in tomllib.loads(job.read_text())["sources"]:
        folder, later = work / source["path"], []
        folder.mkdir(parents=True)
        for number, file in enumerate(ds.dataset(job.parent / source["path"]).files):
            records = pq.read_table(file)
            late = rng.random(len(records)) < share
            pq.write_table(records.filter(~late), folder / f"{number}.parquet")
            later.append(records.filter(late))
        held_back[folder] = pa.concat_tables(later)
    return held_back


def run(work: Path, name: str, *options: str) -> float:
    command = ["linkage", "run", str(work / "job.toml"), "--output", str(work / name), *options]
    figures = measure([sys.executable, "-m", *command])
    if not figures["finished"]:
        raise SystemExit(f"The run {name} failed.")
    summary = json.loads((work / name / "summary.json").read_text())
    report(name, figures | {key: summary.get(key) for key in ("records", "increment", "seconds")})
    return figures["wall"]


def compare(first: Path, increment: Path, full: Path) -> dict[str, float]:
    pairs = (
        pq.read_table(folder / "pairs").sort_by([(name, "ascending") for name in PAIR])
        for folder in (increment, full)
    )
    same_pairs = next(pairs).equals(next(pairs))
    before, after, wanted = map(read_clusters, (first, increment, full))
    agreed, sizes = (
        same_clusters(after, wanted),
        {len(t["cluster_id"].unique()) for t in (after, wanted)},
    )
    untouched = same_clusters(before, after)
    return {
        "same_pairs": same_pairs,
        "same_clusters": sizes == {len(agreed)},
        "untouched_clusters": len(untouched),
        "of_which_renamed": int((untouched[:, 0] != untouched[:, 1]).sum()),
    }


def read_clusters(run: Path) -> pa.Table:
    """Records are known by a hash, which joins far faster than text."""
    table = pq.read_table(run / "clusters")
    sources, ids = (hash_strings(table[name].combine_chunks()) for name in KEY)
    return pa.table({"key": mix(sources) ^ ids, "cluster_id": table["cluster_id"]})


def same_clusters(one: pa.Table, other: pa.Table) -> np.ndarray:
    """Both ids of each cluster that has exactly the same records in the two tables."""
    both = one.join(other.rename_columns({"cluster_id": "other_id"}), "key", join_type="full outer")
    ids = ["cluster_id", "other_id"]
    overlaps = both.group_by(ids).aggregate([])
    found = np.column_stack([overlaps[name].fill_null(-1).to_numpy() for name in ids])
    alone = (found >= 0).all(axis=1)
    for column in found.T:
        _, numbers, counts = np.unique(column, return_inverse=True, return_counts=True)
        alone &= counts[numbers] == 1
    return found[alone]


if __name__ == "__main__":
    main()
