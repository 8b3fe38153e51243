"""What every benchmark shares: CPU time, peak memory, time limits and tables."""

import os
import pickle
import resource
import signal
import subprocess
import sys
import time
import traceback
from dataclasses import dataclass
from typing import Any

SEED = time.time_ns() % 10**6
"""Fresh for each run, unless the benchmark command is given one."""
LIMIT = 2.5
"""The least number of CPU seconds that a peer gets for one answer."""


@dataclass(frozen=True)
class Measured:
    seconds: float
    """CPU time. After a time-out it is only a lower bound."""
    megabytes: float
    """The peak memory of the whole process."""
    result: Any = None
    finished: bool = True

    def __str__(self):
        return "> " * (not self.finished) + rounded(self.seconds)


def rounded(number):
    return f"{number:,.0f}" if number >= 100 else f"{float(f'{number:.2g}'):f}".rstrip("0").rstrip(".")


def best_time(work, repeats=3, enough=2.0):
    """The least CPU time of several runs, and the result. Once `enough` seconds are spent, it stops."""
    seconds = []
    while len(seconds) < repeats and sum(seconds) < enough:
        before = time.process_time()
        result = work()
        seconds.append(time.process_time() - before)
    return min(seconds), result


def isolated(prepare, limit=60.0, repeats=3, keep=lambda result: result, enough=1.0):
    """Time `prepare()()` in a forked process, so that its memory is its own and a limit can stop it.

    `prepare` runs before each repeat and is not timed. `keep` turns the result into something that pickles.
    """
    reader, writer = os.pipe()
    sys.stdout.flush()
    if not (child := os.fork()):
        try:
            seconds = []
            while len(seconds) < repeats and sum(seconds) < enough:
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


def command(*arguments, limit=60, repeats=3, enough=1.5, folder=None):
    """Time `python ARGUMENTS` as a whole process. The result is its exit code and its output."""
    # Compiled files are kept, as they are for anyone who has installed the package.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    runs = []
    while len(runs) < repeats and sum(run.seconds for run in runs) < enough:
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            cwd=folder,
            env=environment,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        )
        with child.stdout:
            output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = code = os.waitstatus_to_exitcode(status)
        seconds = usage.ru_utime + usage.ru_stime
        runs.append(Measured(seconds, usage.ru_maxrss / 1024, (code, output), code != -signal.SIGKILL))
    return min(runs, key=lambda run: run.seconds)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def ratio(theirs, ours, target=None):
    """How many times faster ours is, and whether that meets a target. A peer's time-out gives a bound."""
    if not ours.finished:
        return "none"
    times = theirs.seconds / ours.seconds
    text = "> " * (not theirs.finished) + (f"{times:,.0f}×" if times >= 10 else f"{times:.1f}×")
    if target is None or times >= target:
        return text
    return f"{text}, **missed**" if theirs.finished else f"{text}, not shown"


def within(found, target, unit=""):
    return f"{rounded(found)}{unit}" + ", **missed**" * (found > target)


def require(agreed, message):
    if not agreed:
        raise SystemExit(message)


def table(*headings):
    """Start a Markdown table, whose rows are printed as they are measured."""
    print()
    row(*headings)
    print("|" + "---|" * len(headings), flush=True)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
