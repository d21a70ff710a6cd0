"""Sources as people save them, read into Spark without altering or dropping a record."""

from linkage.read.columns import as_text, find_column
from linkage.read.failures import read_errors
from linkage.read.table import read_table

__all__ = ["as_text", "find_column", "read_errors", "read_table"]
