"""What a process loads and compiles, each seen in a fresh interpreter."""

import os
import subprocess
import sys

import pytest

HEAVY = {
    "flint",
    "hypothesis",
    "joblib",
    "matplotlib",
    "numba",
    "numpy",
    "pygraphviz",
    "scipy",
    "sympy",
    "z3",
}


def loaded(*arguments):
    run = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-500:]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}


@pytest.mark.parametrize(
    "arguments",
    [["-c", "import greedify"], ["-m", "greedify", "--help"], ["-m", "greedify", "learn", "--help"]],
    ids=" ".join,
)
def test_starting_loads_no_heavy_library(arguments):
    modules = loaded(*arguments)
    assert "greedify" in modules
    assert not modules & HEAVY


def test_a_small_check_needs_only_flint():
    assert loaded("-m", "greedify", "check", "worst-case") & HEAVY == {"flint"}


COUNT_COMPILATIONS = """
import greedify
from numba.core import event

with event.install_recorder("numba:compile") as recorder:
    greedify.learn({!r}, runs=2, episodes={}, predict=False, jobs=1)
print(len(recorder.buffer))
"""


def test_a_second_learn_does_not_compile(tmp_path):
    def compilations(problem, episodes):
        program = COUNT_COMPILATIONS.format(problem, episodes)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return int(subprocess.check_output([sys.executable, "-c", program], env=environment))

    assert compilations("worst-case", 10) > 0
    assert compilations("oscillating", 20) == 0
