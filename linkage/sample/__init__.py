"""Seeded samples of invented records with their truth, made without Spark."""

from linkage.sample.scenarios import SCENARIOS, generate
from linkage.sample.tables import Sample

__all__ = ["SCENARIOS", "Sample", "generate"]
