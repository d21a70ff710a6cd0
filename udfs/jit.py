"""The ways in which functions are compiled."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from udfs.cache import Cache
from udfs.cache_root import cache_root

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
    options |= {"no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if cache_root() is not None and os.path.isfile(function.__code__.co_filename):
        with suppress(OSError, RuntimeError):  # there is no room for its folder
            dispatcher._cache = Cache(function)  # where `cache=True` would put Numba's own
    return cast(Function, dispatcher)
