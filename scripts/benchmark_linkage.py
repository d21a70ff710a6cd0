#!/usr/bin/env python3
"""Link benchmarks, beside a peer if one is given, and print errors, time and memory.

A benchmark is a folder with a job file and truth/ (source, record_id, entity_id). The peer is any
command that takes a job file and an output folder, and writes `clusters` in it.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.dataset as ds

from udfs.hashing import hash_strings, mix

KEY = ["source", "record_id"]
SHOWN = ("estimated_false_links", "estimated_missed_links", "candidate_pairs", "seconds", "kernel")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=Path, nargs="+", metavar="JOB.toml")
    parser.add_argument("--work", type=Path, required=True, help="the folder for the outputs")
    parser.add_argument("--peer", help="the peer's command")
    parser.add_argument("--patience", type=float, help="stop the peer at this many times our time")
    parser.add_argument(
        "--shuffle", action="store_true", help="log Spark's events, to sum shuffles"
    )
    arguments = parser.parse_args()
    for job in arguments.jobs:
        name = f"{job.resolve().parent.name}-{job.stem}"
        ours, theirs = arguments.work / name, arguments.work / f"{name}-peer"
        shutil.rmtree(ours, ignore_errors=True)  # or a killed run would be resumed
        command = [sys.executable, "-m", "linkage", "run", str(job), "--output", str(ours)]
        result = measure_shuffles(command) if arguments.shuffle else measure(command)
        if not result["finished"]:
            raise SystemExit(f"{shlex.join(command)} failed.")
        summary = json.loads((ours / "summary.json").read_text())
        speed = summary["candidate_pairs"] / max(summary["kernel"]["core_seconds"], 1e-3)
        report(
            name, result | {key: summary[key] for key in SHOWN} | {"pairs_a_second": round(speed)}
        )
        report(name, errors(job, ours))
        if arguments.peer:
            limit = arguments.patience and arguments.patience * result["wall"]
            peer = measure([*shlex.split(arguments.peer), str(job), str(theirs)], limit)
            report(f"{name}, peer", peer | (errors(job, theirs) if peer["finished"] else {}))


def report(name: str, figures: dict[str, float]) -> None:
    print(name, json.dumps(figures), flush=True)


def measure(
    command: list[str], limit: float | None = None, environment: dict[str, str] | None = None
) -> dict[str, float]:
    """Wall seconds of a whole process, and peak resident memory: of all its family, and its own."""
    started, peak, own = time.perf_counter(), 0, 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | (environment or {}))
    while process.poll() is None and not (limit and time.perf_counter() - started > limit):
        with suppress(psutil.NoSuchProcess):
            sizes = [p.memory_info().rss for p in [process, *process.children(recursive=True)]]
            peak, own = max(peak, sum(sizes)), max(own, sizes[0])
        time.sleep(0.25)
    wall, finished = time.perf_counter() - started, process.poll() is not None
    if not finished:
        for member in [*process.children(recursive=True), process]:
            member.kill()
    memory = {"peak_gb": round(peak / 1e9, 2), "driver_gb": round(own / 1e9, 2)}
    if finished and process.returncode:
        return {"finished": False, "exit": process.returncode, "wall": round(wall, 1), **memory}
    return {"finished": finished, "wall": round(wall, 1), **memory}


def measure_shuffles(command: list[str]) -> dict[str, float]:
    """As `measure`, with the bytes that Spark wrote to its shuffles."""
    with tempfile.TemporaryDirectory() as folder:
        log = {"enabled": "true", "dir": folder, "compress": "false", "rolling.enabled": "false"}
        lines = (f"spark.eventLog.{name} {value}\n" for name, value in log.items())
        Path(folder, "spark-defaults.conf").write_text("".join(lines))
        result, written = measure(command, environment={"SPARK_CONF_DIR": folder}), 0
        for file in Path(folder).glob("local-*"):
            with file.open() as events:
                for event in (line for line in events if "SparkListenerTaskEnd" in line[:40]):
                    written += sum(map(int, re.findall(r'"Shuffle Bytes Written":(\d+)', event)))
    return result | {"shuffle_gb": round(written / 1e9, 3)}


def errors(job: Path, run: Path) -> dict[str, float]:
    """False and missed pairs. With several sources, only pairs across sources count."""
    truth = _by_record(job.parent / "truth", "entity_id")
    clusters = _by_record(run / "clusters", "cluster_id")
    if not np.array_equal(truth[0], clusters[0]):
        raise SystemExit(f"{run} does not hold each record of the truth exactly once.")
    (_, sources, entities), groups = truth, clusters[2]
    across = (sources != sources[0]).any()

    def sharing(hashes: np.ndarray) -> int:
        sizes = np.unique(hashes, return_counts=True)[1]
        return int((sizes * (sizes - 1) // 2).sum())

    linked, true, right = (
        sharing(hashes) - (sharing(mix(hashes) ^ sources) if across else 0)
        for hashes in (groups, entities, mix(groups) ^ entities)
    )
    return {"false": linked - right, "missed": true - right, "errors": linked + true - 2 * right}


def _by_record(folder: Path, column: str) -> list[np.ndarray]:
    """Hashes of each record, its source and the column, in order of the first."""
    parts = []
    for batch in ds.dataset(folder).to_batches(columns=[*KEY, column]):
        source, id_, value = (hash_strings(c.cast(pa.string())) for c in batch.columns)
        parts.append((mix(source) ^ id_, source, value))
    columns = [np.concatenate(part) for part in zip(*parts, strict=True)]
    order = np.argsort(columns[0])
    return [column[order] for column in columns]


if __name__ == "__main__":
    main()
