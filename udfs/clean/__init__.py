"""Cleaning and parsing of values, Arrow in and Arrow out."""

from udfs.clean.dates import DateEvidence, date_evidence
from udfs.clean.kinds import KINDS, Cleaning, clean, is_placeholder
from udfs.clean.parts import PARTS, part

__all__ = [
    "KINDS",
    "PARTS",
    "Cleaning",
    "DateEvidence",
    "clean",
    "date_evidence",
    "is_placeholder",
    "part",
]
