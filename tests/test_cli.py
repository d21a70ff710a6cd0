import errno
import subprocess
import sys

import pytest

from linkage.cli import COMMANDS, main
from linkage.errors import InputError


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert main([command, "--help"]) == 0
    assert f"usage: linkage {command}" in capsys.readouterr().out


def test_help_imports_nothing_heavy():
    code = "import sys, linkage.cli; linkage.cli.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyspark", "numba", "pyarrow"} & set(loaded)


def test_a_misspelt_command(capsys):
    assert main(["smaple"]) == 2
    assert 'Did you mean "sample"?' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (InputError("no such column"), 2, "no such column"),
        (KeyboardInterrupt(), 130, "interrupted"),
        (ValueError("Secret"), 1, "ValueError at linkage/commands/sample.py"),
        (OSError(errno.ENOSPC, "No space left on device"), 1, "The disk is full"),
        (RuntimeError("Secret: java.lang.OutOfMemoryError"), 1, "LINKAGE_HEAP"),
    ],
)
def test_a_failure_is_one_line_that_quotes_no_record(monkeypatch, capsys, error, code, message):
    def fail(*_):
        raise error

    monkeypatch.delenv("LINKAGE_DEBUG", raising=False)
    monkeypatch.setattr("linkage.commands.sample.generate", fail)
    assert main(["sample", "unused"]) == code
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert "Secret" not in line
