"""Before a run: proposing a job file, and profiling the sources of one."""
