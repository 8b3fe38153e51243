"""What every command does around its analysis: progress, Ctrl-C, output and the exit code."""

from __future__ import annotations

import json
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from greedify.report.blocks import printable
from greedify_core import progress
from greedify_core.errors import InputError

if TYPE_CHECKING:
    from greedify.analyses.result import Result

_QUIET_SECONDS = 2.0


class _ProgressLine:
    """One line on standard error: redrawn on a terminal, and repeated rarely in a log."""

    def __init__(self) -> None:
        self.next_time = time.monotonic() + _QUIET_SECONDS
        self.on_terminal = sys.stderr.isatty()

    def __call__(self, task: str, done: int, total: int | None) -> None:
        if time.monotonic() < self.next_time:
            return
        self.next_time = time.monotonic() + (0.2 if self.on_terminal else 10)
        text = f"{printable(task)}: {done:,}" + (f" of {total:,}" if total else "")
        print(f"\r{text}\x1b[K" if self.on_terminal else f"{text}\n", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.on_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def working(*, catch_interrupt: bool) -> Iterator[None]:
    """Show progress while the body runs.

    Python sees Ctrl-C only between calls into FLINT or z3, so by default it ends the process at once.
    A body that has workers to stop or findings to keep, as any with a time limit has, catches it instead.
    """
    line = _ProgressLine()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler if catch_interrupt else signal.SIG_DFL)
    try:
        with progress.listening(line):
            yield
    finally:
        signal.signal(signal.SIGINT, previous)
        line.clear()


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


def finish(
    result: Result, *, as_json: bool, as_latex: bool = False, plot: Path | None = None, **drawing: Any
) -> NoReturn:
    """The picture is drawn last, so that a refusal to draw it loses no result."""
    if as_json:
        print_json(result.to_dict())
    elif as_latex:
        print(result.to_latex(), end="")
    else:
        from greedify.report.terminal import show

        show(result.report())
    if plot is not None:
        sys.stdout.flush()
        with working(catch_interrupt=False):
            result.plot(plot, **drawing)  # type: ignore[attr-defined]
    raise typer.Exit(result.exit_code)


def complain(error: Exception) -> None:
    print(f"error: {printable(str(error))}", file=sys.stderr)


def save_or_complain(save: Callable[[Path], None], out: Path) -> None:
    """What cannot be saved is still worth printing."""
    try:
        save(out)
    except InputError as error:
        complain(error)
