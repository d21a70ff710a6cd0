import os
import time
from types import SimpleNamespace

from linkage.job.schema import Source
from linkage.stages.fingerprints import marks_of


def test_a_file_replaced_under_the_same_size_and_time_has_another_mark(tmp_path):
    file = tmp_path / "a.csv"
    source, frame = Source(name="a", path=str(file), id="id"), SimpleNamespace(sparkSession=None)
    file.write_text("id\nx1\n")
    before, marks = file.stat(), marks_of(None, source, frame, True)
    assert marks_of(None, source, frame, True) == marks
    time.sleep(0.02)  # the clock that stamps files is coarse
    file.write_text("id\ny1\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert marks_of(None, source, frame, True) != marks
