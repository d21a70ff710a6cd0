"""A sample as Arrow tables and job settings, and as files."""

import json
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.random import Generator

from linkage.publish import publish
from linkage.sample.population import Columns, as_text, take

ID = "record_id"


@dataclass(frozen=True)
class Sample:
    """Sources of text columns, their truth (source, record_id, entity_id), and a job's settings."""

    sources: dict[str, pa.Table]
    truth: pa.Table
    job: dict[str, Any]

    def write(self, folder: str | Path) -> None:
        """Write each source to its path, as CSV or Parquet, with `truth/` and `job.toml`."""
        files = {source["path"]: self.sources[source["name"]] for source in self.job["sources"]}
        # An earlier sample may have left a second source.
        with publish(None, folder, sorted({*files, "b.csv", "truth", "job.toml"})) as staging:
            for path, table in files.items():
                is_csv = path.endswith(".csv")
                write = pyarrow.csv.write_csv if is_csv else pyarrow.parquet.write_table
                write(table, f"{staging}/{path}")
            Path(staging, "truth").mkdir()
            pyarrow.parquet.write_table(self.truth, f"{staging}/truth/part-0.parquet")
            Path(staging, "job.toml").write_text(self._toml(), "utf-8")

    def _toml(self) -> str:
        def section(header: str, settings: dict[str, Any]) -> str:
            # For ASCII strings, booleans and lists, JSON is also TOML.
            lines = [f"{key} = {json.dumps(value)}\n" for key, value in settings.items()]
            return f"{header}\n{''.join(lines)}"

        sections = [section("[[sources]]", source) for source in self.job["sources"]]
        sections += [section(f"[{name}]", self.job[name]) for name in ("fields", "blocking")]
        return "\n".join(sections)


def deal(rng: Generator, records: int, overlap: float) -> tuple[int, np.ndarray, np.ndarray]:
    """How many entities fill two files that share `overlap` of the smaller, and who is in each."""
    smaller = records // 2
    count = records - round(overlap * smaller)
    order = rng.permutation(count)
    return count, order[: records - smaller], order[count - smaller :]


def tabulate(
    rng: Generator, files: list[Columns], fields: dict[str, str], passes: list[list[str]]
) -> Sample:
    """Shuffle and number the records, so that neither order nor id gives the truth away."""
    sources, truths = {}, []
    for name, ordered in zip(ascii_lowercase, files, strict=False):
        count = len(ordered["entity"])
        records = take(ordered, rng.permutation(count))
        ids = pa.array(name + as_text(np.arange(1, count + 1)), pa.string())
        values = {field: pa.array(records[field], pa.string()) for field in fields}
        sources[name] = pa.table({ID: ids, **values})
        entities = pa.array(records["entity"]).cast(pa.string())
        truths.append(pa.table({"source": pa.repeat(name, count), ID: ids, "entity_id": entities}))
    unique = len(files) > 1
    job = {
        "sources": [{"name": n, "path": f"{n}.csv", "id": ID, "unique": unique} for n in sources],
        "fields": dict(fields),
        "blocking": {"passes": [list(keys) for keys in passes]},
    }
    return Sample(sources, pa.concat_tables(truths), job)
