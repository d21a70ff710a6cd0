import io

import pytest

from linkage.progress import Progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_stages_add_up_to_the_time_taken_and_are_silent_by_default(monkeypatch, capsys):
    monkeypatch.setattr("time.perf_counter", iter([0, 1, 4, 10, 20, 22]).__next__)
    progress = Progress()
    with progress.stage("outer"), progress.stage("inner"):
        pass
    with progress.stage("inner"):
        pass
    assert progress.seconds == {"outer": 7, "inner": 5}
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("stream", "failure"), [(io.StringIO(), "read: failed"), (Terminal(), "✗")]
)
def test_notes_and_failures_are_shown(stream, failure):
    progress = Progress(stream)
    with pytest.raises(KeyError), progress.stage("read"):
        progress.note("column [bold]")
        raise KeyError
    assert "column [bold]" in stream.getvalue()
    assert failure in stream.getvalue()
    assert stream.isatty() or "\x1b" not in stream.getvalue()
