"""The folder for what is costly to make again: compiled code, and Java's class archive."""

import os
import tempfile
from functools import cache
from pathlib import Path


@cache
def cache_root() -> Path | None:
    """The first writable place for compiled code, or None to compile in every process."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    scratch = [tempfile.gettempdir(), *os.environ.get("SPARK_LOCAL_DIRS", "").split(",")]
    roots = [
        Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache) / "spark-linkage",
        *(Path(folder) / f"spark-linkage-{os.getuid()}" for folder in scratch if folder),
    ]
    for root in roots:
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        # The cache holds machine code, so a folder or link that someone else made is not trusted.
        if root.lstat().st_uid == root.stat().st_uid == os.getuid() and os.access(root, os.W_OK):
            return root
    return None
