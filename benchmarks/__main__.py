"""Run the benchmarks, and print their tables in Markdown: `python benchmarks [SECTION ...]`."""

import argparse
import multiprocessing
import os
import platform
import re
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import measure

SECTIONS = {
    "closed-forms": "closed_forms",
    "thresholds": "thresholds",
    "attractors": "attractors",
    "batches": "batch_evaluation",
    "learners": "learners",
    "start-up": "start_up",
    "commands": "commands",
}
PEERS = ("stormpy", "jax", "quantecon")


def processor():
    description = Path("/proc/cpuinfo")
    named = description.exists() and re.search(r"model name\s*: (.*)", description.read_text())
    return named[1] if named else platform.processor()


def main():
    parser = argparse.ArgumentParser(prog="python benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}")
    parser.add_argument("--seed", type=int, default=measure.SEED, help="a fresh one by default")
    parser.add_argument("--limit", type=float, default=measure.LIMIT, help="a peer's CPU seconds per answer")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(sorted(unknown))}; choose from {', '.join(SECTIONS)}")
    if options.limit <= 0:
        parser.error("--limit must be positive")
    if not all(map(find_spec, PEERS)):
        parser.error("the peers are not installed; run: uv run --group benchmark python benchmarks")
    measure.SEED, measure.LIMIT = options.seed, options.limit
    versions = ", ".join(f"{name} {version(name)}" for name in ("python-flint", "sympy", "numba", *PEERS))
    print(f"Seed {measure.SEED}. {processor()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
    print(f"Python {platform.python_version()}, {versions}.")
    failed = []
    for name in options.sections or SECTIONS:
        print(f"\n### {name.capitalize().replace('-f', ' f')}", flush=True)
        # A process for each, so that none inherits another's memory or threads.
        section = multiprocessing.get_context("fork").Process(target=run, args=(SECTIONS[name],))
        section.start()
        section.join()
        failed += [name] if section.exitcode else []
    measure.require(not failed, f"failed: {', '.join(failed)}")


def run(module):
    import_module(module).main()


if __name__ == "__main__":
    main()
