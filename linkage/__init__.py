"""Fellegi-Sunter record linkage on Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linkage.errors import GateError, InputError
    from linkage.estimate.stored import Trained
    from linkage.job import Job
    from linkage.pipeline import Linkage, link
    from linkage.review.labels import Label
    from linkage.runner import run_job

__version__ = "0.1.0"
__all__ = ["GateError", "InputError", "Job", "Label", "Linkage", "Trained", "link", "run_job"]

_HOMES = {
    "GateError": "errors",
    "InputError": "errors",
    "Job": "job",
    "Label": "review.labels",
    "Linkage": "pipeline",
    "Trained": "estimate.stored",
    "link": "pipeline",
    "run_job": "runner",
}


def __getattr__(name: str) -> Any:
    # Spark and Numba take seconds to import, which `linkage --help` should not wait for.
    if name not in _HOMES:
        raise AttributeError(f"module 'linkage' has no attribute '{name}'")
    return getattr(import_module(f"linkage.{_HOMES[name]}"), name)
