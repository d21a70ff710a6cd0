#!/usr/bin/env python3
"""Time every command, and `run` on inputs of awkward shapes. All the inputs are invented.

Each step is a whole process, unless --warm puts them all in one Spark session.
"""

import io
import os
import runpy
import shlex
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from benchmark_edit import RULES, write_survey
from benchmark_linkage import errors, measure
from shapes import SHAPES, make_shape

from linkage import cli
from linkage.edit import Rules
from linkage.sample import Sample, generate

ROOT = Path(__file__).resolve().parents[1]
BLOCK = 2_000  # records that an intruder cannot tell apart by their unmasked columns
PROGRAM = """
import sys
from linkage import link
from linkage.job.files import load_job, open_sources
from linkage.spark.session import start_session

spark = start_session()
job = load_job(spark, sys.argv[1])
result = link(job, open_sources(spark, job))
result.pairs.write.parquet(f"{sys.argv[2]}/pairs")
result.clusters.write.parquet(f"{sys.argv[2]}/clusters")
result.release()
"""


class Step(NamedTuple):
    command: str  # "@" stands for the work folder
    inputs: Callable[[Path, int], None] | None = None
    after: str | None = None  # the step whose output it reads


def write_parquet(sample: Sample, folder: Path) -> None:
    sources = [source | {"path": f"{source['name']}.parquet"} for source in sample.job["sources"]]
    replace(sample, job=sample.job | {"sources": sources}).write(folder)


def write_people(folder: Path, records: int) -> None:
    """The default sample, with a variable in each source to regress."""
    sample, rng = generate(records=records), np.random.default_rng(1)
    entities = sample.truth["entity_id"].cast(pa.int64()).to_numpy()
    a, b = sample.sources.values()
    x, y = np.split(rng.normal(size=records)[entities], [len(a)])
    y = 1 + 2 * y + rng.normal(size=len(y))
    sources = {"a": a.append_column("x", [x]), "b": b.append_column("y", [y])}
    write_parquet(replace(sample, sources=sources), folder / "people")
    (folder / "program.py").write_text(PROGRAM)


def write_notes(folder: Path, records: int) -> None:
    """The long texts. Of their words that recur, one in ten is a term and the rest are ordinary."""
    notes = pa.concat_tables(make_shape("long-text", records).sources.values())
    pq.write_table(notes, folder / "notes.parquet", row_group_size=50_000)
    counts = Counter(word for note in notes["note"].drop_null() for word in note.as_py().split())
    words = sorted(word for word, count in counts.items() if count > 2)
    terms = {word for word in words[::10] if len(word) > 6}
    (folder / "terms.txt").write_text("\n".join(sorted(terms)))
    (folder / "words.txt").write_text("\n".join(word for word in words if word not in terms))


def write_edits(folder: Path, records: int) -> None:
    (folder / "rules.toml").write_text(RULES)
    write_survey(folder, Rules.load(folder / "rules.toml"), records)


def write_amounts(folder: Path, records: int) -> None:
    amounts = np.random.default_rng(1).lognormal(sigma=0.5, size=(6, records))
    keys = {"id": np.arange(records), "area": np.arange(records) // BLOCK}
    table = pa.table(keys | dict(zip("uvwxyz", amounts, strict=True)))
    pq.write_table(table, folder / "amounts.parquet", row_group_size=50_000)


def write_shape(name: str, folder: Path, records: int) -> None:
    shape, _, automatic = name.partition("+")
    write_parquet(make_shape(shape, records, bool(automatic)), folder / name)


JOB = "@/people/job.toml"
COMMANDS = {
    "sample": Step("linkage sample @/csv --records {records}"),
    "init": Step("linkage init @/csv/a.csv @/csv/b.csv", after="sample"),
    "profile": Step(f"linkage profile {JOB}", write_people),
    "run": Step(f"linkage run {JOB} --output @/run", write_people),
    "csv": Step("linkage run @/csv/job.toml --output @/csv-run", after="sample"),
    "submit": Step(f"spark-submit {JOB} --output @/submitted", write_people),
    "link": Step(f"python @/program.py {JOB} @/linked", write_people),
    "evaluate": Step("linkage evaluate @/run --truth @/people/truth", after="run"),
    "explain": Step("linkage explain @/run a:a1 b:b1", after="run"),
    "review": Step(f"linkage review {JOB} @/run --export @/review.xlsx", after="run"),
    "audit": Step(f"linkage audit {JOB} @/run --export @/audit.xlsx", after="run"),
    "regress": Step(f"linkage regress {JOB} @/run --response b.y --predictors a.x", after="run"),
    "terms": Step(
        "linkage terms find @/notes.parquet --id record_id --text note --dictionary @/terms.txt"
        " --ordinary @/words.txt --output @/found",
        write_notes,
    ),
    "edit": Step(
        "linkage edit @/rules.toml @/survey.parquet --id id --output @/edited", write_edits
    ),
    "mask": Step(
        "linkage mask @/amounts.parquet --columns u v w x y z --keep id area --output @/masked",
        write_amounts,
    ),
    "risk": Step(
        "linkage risk @/amounts.parquet @/masked --id id --by area --output @/risk", after="mask"
    ),
}
GROUPS = {
    "commands": list(COMMANDS),
    "shapes": list(SHAPES),
    "shapes+auto": [f"{name}+auto" for name in SHAPES],
}
SHAPED = {
    name: Step(f"linkage run @/{name}/job.toml --output @/{name}/run", partial(write_shape, name))
    for name in (*GROUPS["shapes"], *GROUPS["shapes+auto"])
}
STEPS = COMMANDS | SHAPED


def as_process(words: list[str], limit: float | None) -> dict[str, float]:
    submit = [str(Path(sys.executable).with_name("spark-submit")), "--properties-file"]
    starts = {
        "linkage": [sys.executable, "-m", "linkage"],
        "python": [sys.executable],
        "spark-submit": [*submit, f"{ROOT}/conf/spark-laptop.conf", f"{ROOT}/jobs/link.py"],
    }
    python = dict.fromkeys(("PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON"), sys.executable)
    path = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    return measure([*starts[words[0]], *words[1:]], limit, python | path)


def in_session(words: list[str]) -> dict[str, float]:
    """As `measure`, in this process. The memory includes what earlier steps left in use."""
    started, shown, done, peak = time.perf_counter(), io.StringIO(), False, 0

    def watch() -> None:
        nonlocal peak
        while not (done and peak):
            with suppress(psutil.NoSuchProcess):
                family = [own := psutil.Process(), *own.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.25)

    with ThreadPoolExecutor() as threads, redirect_stdout(shown), redirect_stderr(shown):
        threads.submit(watch)
        try:
            code = cli.main(words[1:]) if words[0] == "linkage" else run_program(words[1:])
        finally:
            wall, done = time.perf_counter() - started, True
    if code:
        print(shown.getvalue(), file=sys.stderr)
    return {"finished": not code, "wall": wall, "peak_gb": peak / 1e9}


def run_program(words: list[str]) -> int:
    with patch.object(sys, "argv", words):
        runpy.run_path(words[0])
    return 0


def time_steps(names: list[str], work: Path, records: int, warm: bool, limit: float | None) -> bool:
    """Print a line for each step, and say whether all of them finished."""
    finished, written = True, set()
    with tempfile.TemporaryDirectory(dir=work) as temporary:
        folder = Path(temporary).resolve()
        for name in names:
            step = STEPS[name]
            if step.inputs and step.inputs not in written:
                step.inputs(folder, records)
                written.add(step.inputs)
            command = step.command.format(records=records)
            words = [word.replace("@", str(folder)) for word in shlex.split(command)]
            alone = not warm or words[0] == "spark-submit"
            result = as_process(words, limit) if alone else in_session(words)
            notes = ["whole process" if alone else "warm session"]
            if not result["finished"]:
                finished, notes = False, [*notes, "DID NOT FINISH"]
            elif name in SHAPED:
                found = errors(folder / name / "job.toml", folder / name / "run")
                notes.append("{false:,} false and {missed:,} missed pairs".format(**found))
            figures = "{wall:6.1f} s {peak_gb:5.1f} GB".format(**result)
            print(f"{name:20} {records:>9,} records {figures}  {', '.join(notes)}", flush=True)
    return finished


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add, names = parser.add_argument, [*GROUPS, *STEPS]
    add("work", type=Path, help="the folder for inputs and outputs, which are deleted afterwards")
    add("--records", type=int, nargs="+", default=[10_000], metavar="N")
    add("--only", nargs="+", choices=names, default=GROUPS, metavar="NAME", help=" ".join(names))
    add("--skip", nargs="+", choices=STEPS, default=[], metavar="NAME")
    add("--warm", action="store_true", help="leave out starting Python and Spark, except in submit")
    add("--limit", type=float, metavar="SECONDS", help="stop a whole process after this long")
    arguments = parser.parse_args()
    chosen = {n for name in arguments.only for n in GROUPS.get(name, [name])} - {*arguments.skip}
    steps = [name for name in STEPS if name in chosen | {STEPS[other].after for other in chosen}]
    arguments.work.mkdir(parents=True, exist_ok=True)
    timed = partial(time_steps, work=arguments.work, warm=arguments.warm, limit=arguments.limit)
    if arguments.warm:
        print("Warming up: the next line includes starting Spark.")
        timed(["plain"], records=1_000)
    finished = [timed(steps, records=records) for records in arguments.records]
    sys.exit(not all(finished))


if __name__ == "__main__":
    main()
