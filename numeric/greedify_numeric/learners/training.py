"""Many independent runs of one learner.

Run i draws from the i-th child of the seed, so it depends neither on the number of runs nor on who does
the work. Runs advance in short turns, between which progress shows and a time limit or Ctrl-C takes hold.
"""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from joblib import cpu_count
from numpy.random import SeedSequence, default_rng

from greedify_core import progress
from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_core.workers import map_in_order
from greedify_numeric.evaluation import Evaluation
from greedify_numeric.learners.agents import Learner, learner_of
from greedify_numeric.learners.driver import (
    CUT,
    DIVERGED,
    EPISODES,
    POINTS,
    STEPS,
    Kernels,
    Record,
    Schedule,
    compiled,
)
from greedify_numeric.learners.settings import Settings
from greedify_numeric.learners.world import Stream, Tally, World, empty_tally, world_of
from greedify_numeric.model import MAX_ENTRIES, Array, Model

DIVERGENCE = 1e9
"""A run has diverged once a weight is this many times what rewards and features can account for."""
WORK_PER_TURN = 50_000_000
RUNS_PER_WORKER = 16


@dataclass(frozen=True, eq=False)
class Runs:
    """The first axis of every array but `checkpoints` is the run. What follows a divergence is NaN."""

    checkpoints: Array
    """The number of episodes at each point of the curves."""
    returns: Array
    """The mean sampled return since the point before, exploration included."""
    estimates: Array
    """(runs, points, actions of the watched state)"""
    weights: Array
    policies: Array
    """(runs, K) the last policy: the greedy one, or the actor."""
    final_returns: Array
    """The expected return of that policy, solved for and not sampled. NaN if it is improper."""
    late_counts: Array
    """(runs, K) how often each action was preferred in the late episodes."""
    late_switches: Array
    """How often the watched state's preferred action changed in them."""
    diverged: Array
    episodes: Array
    steps: Array
    cut: Array
    """How many episodes were cut short."""


def mean_and_error(by_run: Array) -> tuple[Array, Array]:
    """The mean over runs and its standard error, leaving out NaN. Either is NaN where runs are too few."""
    count = (~np.isnan(by_run)).sum(axis=0)
    with np.errstate(all="ignore"):
        mean = np.nansum(by_run, axis=0) / count
        return mean, np.sqrt(np.nansum((by_run - mean) ** 2, axis=0) / (count * (count - 1)))


class _Run(NamedTuple):
    number: int
    agent: Any
    tally: Tally
    record: Record
    rng: Stream


def train(
    model: Model,
    settings: Settings,
    watched: int = 0,
    *,
    deadline: Deadline | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Runs:
    learner, world = learner_of(model, settings), world_of(model, settings.max_steps)
    schedule = Schedule(
        checkpoints=np.arange(1, settings.points + 1) * settings.episodes // settings.points,
        late=settings.episodes - settings.late_episodes,
        watched=watched,
        weight_limit=float(DIVERGENCE * max(1, abs(model.rewards).max()) / learner.feature_scale),
    )
    fresh = partial(_new_run, learner, world, schedule, settings.seed)
    runs = _empty_runs(fresh(0), settings.runs, schedule.checkpoints)

    @lru_cache(maxsize=64)
    def expected_return(policy: bytes) -> float:
        with np.errstate(all="ignore"):  # An actor may end so rarely that its return overflows.
            value = float(Evaluation(model, np.frombuffer(policy)).expected_return)
        return value if np.isfinite(value) else np.nan

    budget = max(1, WORK_PER_TURN // learner.work)
    turn = partial(_take_turn, learner.kernels, learner.variant, world, schedule, budget)
    if jobs is None and scheduler is None:
        jobs = cpu_count()
    waiting, active = map(fresh, range(settings.runs)), list[_Run]()
    done, deadline = 0, deadline or Deadline()
    while active := active + list(islice(waiting, _room(jobs) - len(active))):
        with closing(map_in_order(turn, active, jobs=jobs, scheduler=scheduler, threads=True)) as turns:
            active = []
            for run in turns:
                done += run.record.counters[EPISODES] - runs.episodes[run.number]
                runs.episodes[run.number] = run.record.counters[EPISODES]
                if run.record.counters[DIVERGED]:
                    _keep(runs, run, watched)
                elif run.record.counters[POINTS] == settings.points:
                    _keep(runs, run, watched)
                    runs.policies[run.number] = run.record.policy
                    runs.final_returns[run.number] = expected_return(run.record.policy.tobytes())
                else:
                    active.append(run)
                progress.report("episodes", int(done), settings.runs * settings.episodes)
                if deadline.remaining <= 0:
                    raise deadline.expired()
    return runs


def _room(jobs: Any) -> int:
    """How many runs are held in memory at once. `map_in_order` refuses a wrong `jobs`."""
    return RUNS_PER_WORKER * (jobs if isinstance(jobs, int) and jobs > 1 else 2)


def _take_turn(
    kernels: Kernels, variant: str, world: World, schedule: Schedule, budget: int, run: _Run
) -> _Run:
    compiled(kernels, variant)(world, schedule, run.agent, run.tally, run.record, run.rng, budget)
    return run


def _new_run(learner: Learner, world: World, schedule: Schedule, seed: int, number: int) -> _Run:
    rng = default_rng(SeedSequence(seed, spawn_key=(number,)))
    points, actions = len(schedule.checkpoints), np.diff(world.first)[schedule.watched]
    record = Record(
        np.zeros(DIVERGED + 1, np.int64),
        np.zeros(points),
        np.zeros((points, actions)),
        np.zeros(len(world.rewards)),
    )
    return _Run(
        number,
        learner.new_agent(rng),
        empty_tally(world),
        record,
        rng.integers(2**64, size=1, dtype=np.uint64),
    )


def _empty_runs(sample: _Run, count: int, checkpoints: Array) -> Runs:
    record = sample.record
    kept = (record.returns, record.estimates, sample.agent.weights, record.policy)
    entries = count * (sum(array.size for array in kept) + sample.tally.counts.size)
    if entries > MAX_ENTRIES:
        raise LimitError(
            f"the runs would record {entries:,} numbers, past the limit of {MAX_ENTRIES:,}; "
            "lower --runs or --points"
        )
    returns, estimates, weights, policies = (np.full((count, *array.shape), np.nan) for array in kept)
    switches, episodes, steps, cut = np.zeros((4, count), np.int64)
    return Runs(
        checkpoints,
        returns,
        estimates,
        weights,
        policies,
        final_returns=np.full(count, np.nan),
        late_counts=np.zeros(policies.shape, np.int64),
        late_switches=switches,
        diverged=np.zeros(count, bool),
        episodes=episodes,
        steps=steps,
        cut=cut,
    )


def _keep(runs: Runs, run: _Run, watched: int) -> None:
    number, record = run.number, run.record
    points = record.counters[POINTS]
    runs.returns[number, :points] = (record.returns / np.diff(runs.checkpoints, prepend=0))[:points]
    runs.estimates[number, :points] = record.estimates[:points]
    runs.weights[number] = run.agent.weights
    runs.late_counts[number], runs.late_switches[number] = run.tally.counts, run.tally.switches[watched]
    runs.diverged[number], runs.steps[number], runs.cut[number] = record.counters[[DIVERGED, STEPS, CUT]]
