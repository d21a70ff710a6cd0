"""Saying what went wrong without repeating an exception's text, which may quote a record."""

import re
import traceback
from pathlib import Path

DEBUG = "LINKAGE_DEBUG"

# What a Python or JVM error says, and what to tell the user.
KNOWN_CAUSES = {
    "No space left on device|Disk quota exceeded|QuotaExceededException": (
        "The disk is full. Free some space under the output folder and Spark's scratch folder "
        "(SPARK_LOCAL_DIRS, or else the temporary folder), then run again."
    ),
    "OutOfMemoryError": (
        "Spark ran out of memory. Set LINKAGE_HEAP (such as 8g) or, under spark-submit, "
        "raise spark.driver.memory and spark.executor.memory."
    ),
    "MemoryError|Python worker exited unexpectedly": (
        "A Python process died, most likely for lack of memory. Use fewer cores (LINKAGE_CORES) "
        "or, under spark-submit, raise spark.executor.memoryOverhead."
    ),
}


class SetupError(Exception):
    """The machine lacks something. The message is safe to show; the exit code is 1."""


def describe(error: BaseException) -> str:
    """A short account of an unexpected error: its known cause, or else its kind and place."""
    if isinstance(error, SetupError):
        return str(error)
    text = "".join(traceback.format_exception(error))
    for symptom, advice in KNOWN_CAUSES.items():
        if re.search(symptom, text):
            return advice
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}."
    return (
        f"Failed with {type(error).__name__}{_place(text)}. "
        f"Set {DEBUG}=1 for the details, which may quote records."
    )


def _place(trace: str) -> str:
    """The last line of our own code in a traceback, which includes a failed worker's."""
    frames = re.findall(r'File "(?:[^"]*/)?((?:linkage|udfs)/[\w/]+\.py)", line (\d+)', trace)
    return f" at {Path(frames[-1][0])}:{frames[-1][1]}" if frames else ""
