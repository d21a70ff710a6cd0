"""Time `linkage mask` or `linkage regress` on invented rows, with the driver's peak memory.

benchmark_numeric.py mask FOLDER --rows 10000000
"""

import os
import resource
import sys
import time
from argparse import ArgumentParser
from multiprocessing import Process
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from linkage.cli import main as linkage

PART = 1_000_000
JOB = """
sources = [
    { name = "a", path = "a", id = "id", unique = true },
    { name = "b", path = "b", id = "id", unique = true },
]
fields = { region = "category" }
"""
COMMANDS = {
    "mask": "mask a --columns x0 x1 x2 x3 --by region --output masked",
    "regress": "regress job.toml run --response b.y --predictors a.x0 a.x1 a.x2 a.x3",
}


def write_rows(rows: int) -> None:
    """Two files and their pairs. One link in five has a rival, right a third of the time."""
    for part, start in enumerate(range(0, rows, PART)):
        rng, own = np.random.default_rng(part), np.arange(min(PART, rows - start))
        x, region = rng.normal(size=(4, len(own))), rng.integers(20, size=len(own))
        ids = pa.array(own + start).cast(pa.string())
        rival = (own + rng.integers(1, len(own))) % len(own)
        doubtful = rng.random(len(own)) < 0.2
        partner = np.where(doubtful & (rng.random(len(own)) < 1 / 3), rival, own)
        y = 1 + 2 * x.sum(axis=0)[partner] + rng.normal(size=len(own))
        probability = np.append(1 - doubtful / 3, np.full(doubtful.sum(), 1 / 3))
        tables = {
            "a": {"id": ids, "region": region, **{f"x{k}": x[k] for k in range(4)}},
            "b": {"id": ids, "region": region, "y": y},
            "run/pairs": {
                "source_l": pa.repeat("a", len(probability)),
                "record_id_l": ids.take(np.append(own, rival[doubtful])),
                "source_r": pa.repeat("b", len(probability)),
                "record_id_r": ids.take(np.append(own, own[doubtful])),
                "match_probability": probability,
                "decision": np.where(probability > 0.5, "link", "possible"),
            },
        }
        for name, columns in tables.items():
            Path(name).mkdir(parents=True, exist_ok=True)
            table = pa.table(columns)
            pq.write_table(table.take(rng.permutation(len(table))), f"{name}/{part}.parquet")
    Path("job.toml").write_text(JOB)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    arguments = parser.parse_args()
    folder = arguments.folder / str(arguments.rows)
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    if not Path("job.toml").exists():  # in another process, to leave this one's peak alone
        writer = Process(target=write_rows, args=(arguments.rows,))
        writer.start()
        writer.join()
    start = time.perf_counter()
    code = linkage(COMMANDS[arguments.command].split())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{time.perf_counter() - start:.0f} s; Python driver peak {peak:.0f} MB")
    sys.exit(code)


if __name__ == "__main__":
    main()
