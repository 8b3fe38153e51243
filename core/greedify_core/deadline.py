"""Time limits that hold even inside FLINT and z3, which no Python signal handler can interrupt."""

from __future__ import annotations

import math
import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

from greedify_core.errors import GreedifyError, InputError, LimitError, TimeLimitError

T = TypeVar("T")

_LONGEST_SECONDS = 10**6


class Deadline:
    """The time left for a job, shared by its parts. None means no limit."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
            raise InputError(f"timeout must be a positive number of seconds, not {seconds}")
        self.seconds = seconds
        self._end = math.inf if seconds is None else time.monotonic() + min(seconds, _LONGEST_SECONDS)

    @property
    def remaining(self) -> float:
        return self._end - time.monotonic()

    def expired(self) -> TimeLimitError:
        return TimeLimitError(f"timed out under the limit of {self.seconds:g} s; raise --timeout")

    def run(self, work: Callable[[], T], share: float = 1.0) -> T:
        """Do `work` within a share of the time left, or raise `TimeLimitError`.

        With a limit, the work runs in a forked process, so its result must pickle.
        """
        if self.seconds is None:
            return work()
        left = self.remaining
        allowed = left * share
        if allowed <= 0:
            raise self.expired()
        receiver, sender = multiprocessing.Pipe(duplex=False)
        sys.stdout.flush()
        # Unlike `multiprocessing.Process`, a bare fork is allowed inside the workers of a user's pool.
        if not (worker := os.fork()):
            try:
                _serve(work, sender, allowed)
            finally:
                os._exit(0)
        sender.close()
        try:
            if not receiver.poll(allowed):
                raise self.expired()
            succeeded, outcome = receiver.recv()
        except (EOFError, OSError):
            if self.remaining < left - allowed:
                raise self.expired() from None
            raise LimitError("the computation was killed, most likely for lack of memory") from None
        finally:
            os.kill(worker, signal.SIGKILL)
            os.waitpid(worker, 0)
            receiver.close()
        if not succeeded:
            raise outcome
        return outcome


def _serve(work: Callable[[], object], sender: Connection, allowed: float) -> None:
    # The alarm ends this process even if its parent is killed first.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, allowed + 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        sender.send((True, work()))
    except Exception as error:
        if not isinstance(error, GreedifyError):
            error.add_note(traceback.format_exc())
        sender.send((False, error))
