"""Settings for Spark on this machine, where the JVM moves data and Python does the work."""

import os
import re
import shlex
import sys
from pathlib import Path

from linkage.errors import InputError

JAVA_OPTIONS = [
    "-XX:+UseParallelGC",  # pauses do not matter, and it has the cheapest barriers
    "-XX:-UsePerfData",
    # Spark's planner is a great deal of lukewarm code, which costs more to optimise than to run.
    # Loops over rows still reach the optimising compiler; without it they take far longer.
    "-XX:Tier3InvocationThreshold=1000",
    "-XX:Tier3MinInvocationThreshold=500",
    "-XX:Tier3CompileThreshold=5000",
    "-XX:Tier4InvocationThreshold=60000",
    "-XX:Tier4MinInvocationThreshold=8000",
    "-XX:Tier4CompileThreshold=80000",
    # Only Spark's own classes are loaded.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    f"-XX:CompilerDirectivesFile={Path(__file__).with_name('compiler.json')}",
    "-Darrow.enable_unsafe_memory_access=true",  # no second bounds check on each value written
]
ONE_THREAD = ["OMP", "NUMBA", "OPENBLAS", "MKL"]  # Arrow follows OpenMP
# Freed memory is kept for the next array, since the system would have to clear it again.
REUSED_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


def cores() -> int:
    """The cores that this process may use, or LINKAGE_CORES."""
    if given := os.environ.get("LINKAGE_CORES"):
        if not re.fullmatch(r"[1-9]\d{0,3}", given):
            raise InputError(f'LINKAGE_CORES must be a number of cores, not "{given}".')
        return int(given)
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    match _container_limit("cpu.max"):
        case [quota, period]:
            return max(1, min(count, round(quota / period)))
    return count


def heap(core_count: int) -> str:
    """2 GB and 256 MB a core, within a third of the memory; or LINKAGE_HEAP."""
    if given := os.environ.get("LINKAGE_HEAP"):
        if not re.fullmatch(r"[1-9]\d*g|([5-9]\d\d|[1-9]\d{3,})m", given, re.IGNORECASE):
            raise InputError(f'LINKAGE_HEAP must be at least 500m, such as 8g, not "{given}".')
        return given
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    megabytes = min([installed, *_container_limit("memory.max")]) // 2**20
    return f"{max(768, min(2048 + 256 * core_count, megabytes // 3))}m"


def _container_limit(name: str) -> list[int]:
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):  # no control group, or "max"
        return []


def _file_modes() -> dict[str, str]:
    """Hadoop ignores the process's umask, and would let every user read what Spark writes."""
    if "HADOOP_CONF_DIR" in os.environ:  # a cluster's own setting stands
        return {}
    umask = os.umask(0o077)  # it can be read only by setting it
    os.umask(umask)
    return {"spark.hadoop.fs.permissions.umask-mode": f"{umask:03o}"}


def settings(java_options: list[str]) -> dict[str, str]:
    """Spark's settings for local mode."""
    count = cores()
    # The workers import what the driver can, which includes a checkout that is not installed.
    import_path = [str(Path(__file__).resolve().parents[2]), *filter(None, sys.path)]
    return {
        "spark.master": f"local[{count}]",
        "spark.app.name": "linkage",
        "spark.driver.memory": heap(count),
        "spark.driver.extraJavaOptions": shlex.join([*JAVA_OPTIONS, *java_options]),
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": str(4 * count),
        # Isolation gives the session a class loader of its own, and so slows code generation.
        "spark.sql.artifact.isolation.enabled": "false",
        # Looking up the caller's line costs several round trips to the JVM for each column.
        "spark.python.sql.dataFrameDebugging.enabled": "false",
        "spark.python.daemon.module": "linkage.spark.daemon",
        "spark.executorEnv.PYTHONPATH": os.pathsep.join(import_path),
        **{f"spark.executorEnv.{name}": value for name, value in REUSED_MEMORY.items()},
        **{f"spark.executorEnv.{library}_NUM_THREADS": "1" for library in ONE_THREAD},
        **_file_modes(),
    }
