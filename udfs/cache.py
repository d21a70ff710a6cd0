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

import numba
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


class _Labelled:
    """Numba's files, each with the signature and processor that its code is for.

    Numba numbers a function's files without a lock. Two workers that compile it at once, for
    different arguments or processors, take the same number, and one would load the other's code.
    """

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: Any, code: Any) -> None:
        self._files.save(key, (key, code))

    def load(self, key: Any) -> Any:
        try:
            label, code = self._files.load(key) or (None, None)
        except Exception:  # cut short by a power cut, or naming a class that has since moved
            self.flush()
            return None
        return code if label == key else None


class Cache(FunctionCache):
    _impl_class = _Located

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _Labelled(self._cache_file)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would ready its whole compiler first, which takes two seconds."""
        rtsys.initialize(target_context)  # all that compiled code needs
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next start
            super().save_overload(sig, data)


@cache
def digest(module: Path) -> str:
    """A name for the module, its source, the `udfs` modules that it imports, and Numba's version.

    Numba notices a change to a function's own file only, and misses one to its callees.
    """
    source = module.read_bytes()
    names = re.findall(rb"^from udfs\.([\w.]+) import", source, re.MULTILINE)
    imported = (Path(__file__).parent / f"{name.decode().replace('.', '/')}.py" for name in names)
    parts = [numba.__version__, *module.parts[-2:], *(digest(f) for f in imported if f.is_file())]
    return hashlib.sha256(source + " ".join(parts).encode()).hexdigest()[:16]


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
