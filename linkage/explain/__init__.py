"""Why one pair of records scored as it did. Explanations hold the records' values."""

from linkage.explain.lookup import explain
from linkage.explain.steps import Explanation, Record, explain_records

__all__ = ["Explanation", "Record", "explain", "explain_records"]
