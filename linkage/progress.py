"""Timing the stages of a run, and showing them as they pass."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

log = logging.getLogger("linkage")


class Progress:
    """`Progress()` only logs. `Progress(sys.stderr)` also shows each stage: live on a terminal,
    and as plain lines elsewhere.

    >>> progress = Progress()
    >>> with progress.stage("read"):
    ...     progress.note("10,000 records")
    >>> list(progress.seconds)
    ['read']
    """

    def __init__(self, stream: TextIO | None = None) -> None:
        self.seconds: dict[str, float] = {}
        self._stream = stream
        self._console = Console(file=stream) if stream and stream.isatty() else None
        self._open: list[str] = []

    @classmethod
    def shown(cls) -> "Progress":
        """For commands: on standard error, which leaves standard output to the results."""
        return cls(sys.stderr)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a block. A repeated name adds up, and an inner stage is not counted twice."""
        self._say(f"{name}: started", None)
        start, counted = time.perf_counter(), sum(self.seconds.values())
        self.seconds.setdefault(name, 0.0)
        outcome, mark = "failed after", ("✗", "red")
        try:
            with self._live(name, start):
                self._open.append(name)
                try:
                    yield
                finally:
                    self._open.pop()
            outcome, mark = "done in", ("✓", "green")
        finally:
            elapsed = time.perf_counter() - start
            self.seconds[name] += elapsed - (sum(self.seconds.values()) - counted)
            row = Text.assemble(mark, " ", _row(name, elapsed))
            self._say(f"{name}: {outcome} {elapsed:.1f} s", row)

    def note(self, text: str) -> None:
        """Show a short line, which must hold no personal values."""
        self._say(text, Text(f"  {text}", style="dim"))

    def _say(self, line: str, on_terminal: Text | None) -> None:
        log.info("%s", line)
        if self._console is None and self._stream:
            print(time.strftime("%H:%M:%S"), line, file=self._stream, flush=True)
        elif self._console and on_terminal:
            self._console.print(on_terminal)

    def _live(self, name: str, start: float) -> AbstractContextManager[object]:
        if self._console is None or self._open:
            return nullcontext()
        spinner = Spinner("dots", style="cyan")

        def frame() -> Spinner:
            spinner.update(text=_row(" > ".join(self._open) or name, time.perf_counter() - start))
            return spinner

        return Live(
            get_renderable=frame, console=self._console, transient=True, redirect_stdout=False
        )


def _row(name: str, seconds: float) -> Text:
    return Text.assemble(f"{name:<24}", (f"{seconds:7.1f} s", "dim"))
