"""Where compiled code is kept: never stale, the same for any installation path, and writable."""

import hashlib
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache, InTreeCacheLocator
from numba.core.runtime import rtsys

from udfs.cache_root import cache_root

# An environment may bring compiled code with it, so that executors need not compile.
SHIPPED = Path(sys.prefix, "share", "spark-linkage")


class Locator(InTreeCacheLocator):
    """Numba's own locators go by path, which changes each time an executor unpacks its code."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._digest = digest(Path(file))

    def get_source_stamp(self) -> str:
        return self._digest

    def get_cache_path(self) -> str:
        return str(_folder(self._digest))


class _Located(CompileResultCacheImpl):
    _locator_classes = (Locator,)  # type: ignore[assignment]


class Cache(FunctionCache):
    """Numba readies its whole compiler before it loads anything, which takes two seconds."""

    _impl_class = _Located

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # all that compiled code needs
        return self._load_overload(sig, target_context)


@cache
def digest(module: Path) -> str:
    """A name for the module's source together with the `udfs` modules that it imports.

    Numba notices a change to a function's own file only, and misses one to its callees.
    """
    source = module.read_bytes()
    names = re.findall(rb"^from udfs\.([\w.]+) import", source, re.MULTILINE)
    imported = (Path(__file__).parent / f"{name.decode().replace('.', '/')}.py" for name in names)
    parts = "".join(digest(file) for file in imported if file.is_file())
    return hashlib.sha256(source + parts.encode()).hexdigest()[:16]


@cache
def _folder(name: str) -> Path:
    """A module's folder in the cache, begun as a copy of the shipped one."""
    folder = Path(cache_root() or "", name)
    if (SHIPPED / name).is_dir() and not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            copy = Path(scratch, name)
            copy.mkdir()
            for file in (SHIPPED / name).iterdir():
                shutil.copyfile(file, copy / file.name)
            with suppress(OSError):  # another worker was quicker
                copy.rename(folder)
    return folder
