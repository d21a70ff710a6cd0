"""The job file: its settings, and the columns, comparisons and passes that follow from them."""

from linkage.job.schema import Job

__all__ = ["Job"]
