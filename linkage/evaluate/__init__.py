"""Measuring clusters against the truth, pair by pair."""

from linkage.evaluate.confusion import Confusion
from linkage.evaluate.pairs import evaluate

__all__ = ["Confusion", "evaluate"]
