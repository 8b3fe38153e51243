"""What every benchmark shares: CPU time, peak memory, time limits and tables."""

import os
import pickle
import signal
import sys
import time
import traceback
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Measured:
    seconds: float
    """CPU time. After a time-out it is only a lower bound."""
    megabytes: float
    """The peak memory of the whole process."""
    result: Any = None
    finished: bool = True

    def __str__(self):
        return f"{self.seconds:.3g}" if self.finished else f"> {self.seconds:.3g}"


def best_time(work, repeats=3, enough=2.0):
    """The least CPU time of several runs, and the result. Once `enough` seconds are spent, it stops."""
    seconds = []
    while len(seconds) < repeats and sum(seconds) < enough:
        before = time.process_time()
        result = work()
        seconds.append(time.process_time() - before)
    return min(seconds), result


def isolated(prepare, limit=60.0, repeats=3, keep=lambda result: result):
    """Time `prepare()()` in a forked process, so that its memory is its own and a limit can stop it.

    `prepare` runs before each repeat and is not timed. `keep` turns the result into something that pickles.
    """
    reader, writer = os.pipe()
    sys.stdout.flush()
    if not (child := os.fork()):
        try:
            seconds = []
            while len(seconds) < repeats and sum(seconds) < 2:
                work = prepare()
                signal.setitimer(signal.ITIMER_PROF, limit)
                # Under that timer the process's clock moves only by whole ticks, and the thread's does not.
                before = time.thread_time()
                result = work()
                seconds.append(time.thread_time() - before)
                signal.setitimer(signal.ITIMER_PROF, 0)
            with open(writer, "wb") as pipe:
                pickle.dump((min(seconds), keep(result)), pipe)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        sent = pipe.read()
    _, status, usage = os.wait4(child, 0)
    if os.waitstatus_to_exitcode(status) == -signal.SIGPROF:
        return Measured(limit, usage.ru_maxrss / 1024, finished=False)
    require(sent, "the measured process failed")
    seconds, result = pickle.loads(sent)
    return Measured(seconds, usage.ru_maxrss / 1024, result)


def ratio(theirs, ours):
    """How many times faster ours is. A peer's time-out gives a bound."""
    if not ours.finished:
        return "none"
    times = theirs.seconds / ours.seconds
    return ("" if theirs.finished else "> ") + (f"{times:,.0f}×" if times >= 10 else f"{times:.1f}×")


def require(agreed, message):
    if not agreed:
        raise SystemExit(message)


def fresh_seed():
    return time.time_ns() % 10**6


def table(*headings):
    """Start a Markdown table, whose rows are printed as they are measured."""
    print()
    row(*headings)
    print("|" + "---|" * len(headings))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
