"""Fellegi-Sunter record linkage on Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linkage.errors import InputError
    from linkage.job import Job
    from linkage.pipeline import Linkage, link

__version__ = "0.1.0"
__all__ = ["InputError", "Job", "Linkage", "link"]

_HOMES = {"InputError": "errors", "Job": "job", "Linkage": "pipeline", "link": "pipeline"}


def __getattr__(name: str) -> Any:
    # Spark and Numba take seconds to import, which `linkage --help` should not wait for.
    if name not in _HOMES:
        raise AttributeError(f"module 'linkage' has no attribute '{name}'")
    return getattr(import_module(f"linkage.{_HOMES[name]}"), name)
