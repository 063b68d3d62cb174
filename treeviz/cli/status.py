"""The line that tells a terminal what a command is doing, and for how long it has run."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

PERIOD = 0.5  # seconds


class StatusLine:
    """A thread repaints it, so no part of the work has to. Rich would be slow to start."""

    def __init__(self) -> None:
        self._terminal: TextIO | None = None
        self._lock, self._width, self._start = threading.RLock(), 0, 0.0
        self._task, self._share = "", 0.0

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Only where standard error is a terminal."""
        if not (sys.stderr and sys.stderr.isatty()):
            yield
            return
        self._terminal, self._start, done = sys.stderr, time.monotonic(), threading.Event()

        def repaint() -> None:
            while not done.wait(PERIOD):
                self._paint()

        threading.Thread(target=repaint, daemon=True).start()
        warn, warnings.showwarning = warnings.showwarning, self.hidden()(warnings.showwarning)
        try:
            yield
        finally:
            with self.hidden():
                self._terminal, warnings.showwarning = None, warn
                done.set()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """While something else uses the terminal."""
        with self._lock:
            if self._width:
                self._write("")
            yield

    @contextmanager
    def progress(self, task: str) -> Iterator[Callable[[float], None]]:
        """Name a task. Call what this gives with the share of it that is done."""
        self._task, self._share = "".join(filter(str.isprintable, task)), 0.0
        self._paint()
        try:
            yield lambda share: setattr(self, "_share", share)
        finally:
            self._task = ""

    def _paint(self) -> None:
        task = f"{self._share:.0%}  {self._task}" if self._task and self._share < 1 else "Working"
        with self._lock:
            self._write(f"{time.monotonic() - self._start:.1f} s  {task}")

    def _write(self, text: str) -> None:
        with suppress(OSError):  # the work goes on if the terminal is closed
            if self._terminal:
                # No character is wider than its bytes, so the line cannot wrap.
                room = (os.get_terminal_size(self._terminal.fileno()).columns or 80) - 1
                line = text.encode()[:room]
                self._terminal.write(f"\r{' ' * self._width}\r{line.decode(errors='ignore')}")
                self._terminal.flush()
                self._width = len(line)


status = StatusLine()
progress = status.progress
