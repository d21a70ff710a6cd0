"""Like jobs/link.py, but some tasks kill their executor as soon as they have output.

Tasks number themselves by files in the folder that is the first argument.
"""

import os
import signal
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

from linkage.cli import main
from linkage.spark import branches
from udfs.parcels import wrap

FATAL_TASKS = (3, 8)


def take_number(folder):
    for number in count(1):
        with suppress(FileExistsError):
            Path(folder, f"task-{number}").touch(exist_ok=False)
            return number


def own_executor():
    """A worker is the child of a daemon, which is the executor's."""
    pid = int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])
    assert "CoarseGrainedExecutorBackend" in Path(f"/proc/{pid}/cmdline").read_text()
    return pid


def fatal_wrap(parcels, folder=sys.argv[1]):
    for position, batch in enumerate(wrap(parcels)):
        yield batch
        if position == 0 and take_number(folder) in FATAL_TASKS:
            os.kill(own_executor(), signal.SIGKILL)
            os._exit(1)


branches.wrap = fatal_wrap
sys.exit(main(["run", *sys.argv[2:]]))
