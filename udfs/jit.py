"""Numba compilation with a cache that is never stale and needs no writable installation."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function that may allocate arrays."""
    return _compile(function)


def hot(function: Function) -> Function:
    """Compile a function that allocates nothing, so its arrays need no reference counts."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Like `hot`, for small functions and for those whose arguments are costly to pass."""
    return _compile(function, _nrt=False, forceinline=True)


def pasted(function: Function) -> Function:
    """Numba pastes this into its callers, so it may return part of an array to `hot` code.

    Numba optimises a callee again within each caller, so this also spares a thin layer over a
    large function from being compiled in its own right.
    """
    return _compile(function, inline="always")


def _compile(function: Function, **options: Any) -> Function:
    root = cache_root()
    module = Path(function.__code__.co_filename)
    # Numba reads this global when a function is decorated; other libraries keep their own.
    config: Any = numba.config
    before = config.CACHE_DIR
    config.CACHE_DIR = str(root / _digest(module)) if root else ""
    try:
        options |= {"no_cfunc_wrapper": True}
        decorate = numba.njit(cache=root is not None, nogil=True, error_model="numpy", **options)
        return cast(Function, decorate(function))
    finally:
        config.CACHE_DIR = before


@cache
def cache_root() -> Path | None:
    """The first writable place for compiled code, or None to compile in every process."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    roots = [
        Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache) / "spark-linkage",
        Path(tempfile.gettempdir()) / f"spark-linkage-{os.getuid()}",
    ]
    for root in roots:
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        # The cache holds machine code, so a folder that someone else made is not trusted.
        if root.stat().st_uid == os.getuid() and os.access(root, os.W_OK):
            return root
    return None


@cache
def _digest(module: Path) -> str:
    """A name for the module's source together with the `udfs` modules that it imports.

    Numba notices a change to a function's own file only, and misses one to its callees.
    """
    source = module.read_bytes() if module.is_file() else b""
    names = re.findall(rb"^from udfs\.([\w.]+) import", source, re.MULTILINE)
    imported = (Path(__file__).parent / f"{name.decode().replace('.', '/')}.py" for name in names)
    return hashlib.sha256(source + "".join(map(_digest, imported)).encode()).hexdigest()[:16]
