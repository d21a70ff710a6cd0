#!/usr/bin/env python3
"""Link benchmarks, beside a peer if one is given, and print errors, time and memory.

A benchmark is a folder with a job file and truth/ (source, record_id, entity_id). The peer is any
command that takes a job file and an output folder, and writes `clusters` in it.
"""

import argparse
import json
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

KEY = ["source", "record_id"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=Path, nargs="+", metavar="JOB.toml")
    parser.add_argument("--work", type=Path, required=True, help="the folder for the outputs")
    parser.add_argument("--peer", help="the peer's command")
    parser.add_argument("--patience", type=float, help="stop the peer at this many times our time")
    arguments = parser.parse_args()
    for job in arguments.jobs:
        name = f"{job.resolve().parent.name}-{job.stem}"
        ours, theirs = arguments.work / name, arguments.work / f"{name}-peer"
        result = measure([sys.executable, "-m", "linkage", "run", str(job), "--output", str(ours)])
        summary = json.loads((ours / "summary.json").read_text())
        shown = ("estimated_false_links", "estimated_missed_links", "candidate_pairs", "seconds")
        report(name, result | errors(job, ours) | {key: summary[key] for key in shown})
        if arguments.peer:
            limit = arguments.patience and arguments.patience * result["wall"]
            peer = measure([*shlex.split(arguments.peer), str(job), str(theirs)], limit)
            report(f"{name}, peer", peer | (errors(job, theirs) if peer["finished"] else {}))


def report(name: str, figures: dict[str, float]) -> None:
    print(name, json.dumps(figures), flush=True)


def measure(command: list[str], limit: float | None = None) -> dict[str, float]:
    """Wall seconds of a whole process, and the peak of its processes' resident memory together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None and not (limit and time.perf_counter() - started > limit):
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    wall, finished = time.perf_counter() - started, process.poll() is not None
    if not finished:
        for member in [*process.children(recursive=True), process]:
            member.kill()
    elif process.returncode:
        raise SystemExit(f"{shlex.join(command)} failed.")
    return {"finished": finished, "wall": round(wall, 1), "peak_gb": round(peak / 1e9, 2)}


def errors(job: Path, run: Path) -> dict[str, float]:
    """False and missed pairs. With several sources, only pairs across sources count."""
    as_text = pa.schema([(name, pa.string()) for name in [*KEY, "cluster_id"]])
    clusters = pq.read_table(run / "clusters", columns=as_text.names).cast(as_text)
    records = pq.read_table(job.parent / "truth").join(clusters, KEY)
    across = len(records["source"].unique()) > 1

    def sharing(*columns: str) -> int:
        sizes = records.group_by(list(columns)).aggregate([([], "count_all")])["count_all"]
        return int((sizes.to_numpy() * (sizes.to_numpy() - 1) // 2).sum())

    linked, true, right = (
        sharing(*columns) - (sharing(*columns, "source") if across else 0)
        for columns in (["cluster_id"], ["entity_id"], ["cluster_id", "entity_id"])
    )
    return {"false": linked - right, "missed": true - right, "errors": linked + true - 2 * right}


if __name__ == "__main__":
    main()
