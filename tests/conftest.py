import json
import logging
import os
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from greedify.cli import main

_PATIENT = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_PATIENT)
settings.register_profile("long", max_examples=10_000, **_PATIENT)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
# Hypothesis mixes in constants from the modules loaded so far, so the order of tests would change the draws.
providers._get_local_constants = providers.Constants


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process: `cli("check", "multiple", "--json").json`."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["greedify", *map(str, arguments)])
        digits = sys.get_int_max_str_digits()
        with pytest.raises(SystemExit) as stop:
            main()
        sys.set_int_max_str_digits(digits)
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def cluster():
    """Two Dask workers, on loopback."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    ) as running:
        yield running
