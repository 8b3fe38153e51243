"""Learner steps per CPU second on one core, against the fastest of several JAX programs.

Each JAX program is `jit` of a `scan` over steps of a `vmap` over 30 runs, in single precision. It is
written for this one problem, whose moves are certain, and it keeps no curves. Compiling is not timed.
"""

import itertools
import os
from functools import partial

import measure
import numpy as np

import greedify
from greedify_numeric.learners.dqn import RMSPROP_DECAY, RMSPROP_FLOOR
from greedify_numeric.learners.settings import Settings
from greedify_numeric.learners.training import train
from greedify_numeric.model import Model

PROBLEM = "worst-case-dqn"
STEPS_PER_EPISODE = 3
CHUNK = 3_000
"""JAX draws the random numbers of this many steps at once."""


def tables(model):
    """By state and action: successor, reward and whether the episode goes on. State 0 is the start."""
    by_state = (len(model.start), -1)
    return (
        model.transitions.argmax(axis=1).reshape(by_state),
        model.rewards.reshape(by_state),
        (1 - model.ends).reshape(by_state),
    )


def pick(table, index, masked):
    """table[index], by a gather or by a mask: either can be the faster one."""
    import jax.numpy as jnp

    if not masked:
        return table[index]
    mask = (jnp.arange(len(table)) == index).reshape(-1, *[1] * (table.ndim - 1))
    return sum(jnp.where(mask, table, 0))


def explore(values, draw, epsilon):
    import jax.numpy as jnp

    return jnp.where(draw < epsilon, draw >= epsilon / 2, values[1] > values[0]).astype(jnp.int32)


def jax_q_learning(model, settings, masked):
    """(first carry, step, uniform numbers a step, values at the start) for one run."""
    import jax
    import jax.numpy as jnp

    successors, rewards, goes_on = (jnp.asarray(table).ravel() for table in tables(model))
    groups = jnp.asarray(model.features.argmax(axis=1))
    look = partial(pick, masked=masked)

    def begin(key):
        return jax.random.normal(key, (model.problem.weight_count, 2)), jnp.int32(0)

    def step(carry, draws):
        q, state = carry
        group = look(groups, state)
        values = look(q, group)
        action = explore(values, draws[0], float(settings.epsilon))
        pair = 2 * state + action
        following = look(successors, pair)
        ahead = look(q, look(groups, following))
        target = look(rewards, pair) + look(goes_on, pair) * jnp.maximum(ahead[0], ahead[1])
        change = float(settings.step) * (target - look(values, action))
        if masked:
            return q + change * (jnp.arange(q.size).reshape(q.shape) == 2 * group + action), following
        return q.at[group, action].add(change), following

    return begin, step, 1, lambda carry: carry[0][0]


def jax_dqn(model, settings, masked):
    import jax
    import jax.numpy as jnp

    successors, rewards, goes_on = (jnp.asarray(table).ravel() for table in tables(model))
    intervals = jnp.asarray(np.array(model.problem.inputs, float))
    hidden = settings.hidden

    def values(weights, x):
        slopes, biases, left, right = weights[:-2].reshape(4, hidden)
        if masked:  # Without matrix products, which are slow at this size.
            units = [jax.nn.sigmoid(slopes[j] * x + biases[j]) for j in range(hidden)]
            return tuple(
                sum(w * u for w, u in zip(row, units)) + b for row, b in zip((left, right), weights[-2:])
            )
        units = jax.nn.sigmoid(x[..., None] * slopes + biases)
        return units @ left + weights[-2], units @ right + weights[-1]

    def loss(weights, batch):
        x, action, reward, alive, after = batch.T
        target = jax.lax.stop_gradient(reward + alive * jnp.maximum(*values(weights, after)))
        left, right = values(weights, x)
        errors = jnp.where(action > 0, right, left) - target
        return ((errors**2).mean() + float(settings.l2) * (weights**2).sum()) / 2

    def begin(key):
        weights = jax.random.normal(key, (4 * hidden + 2,))
        replay = jnp.zeros((settings.replay, 5))
        return weights, jnp.zeros_like(weights), replay, jnp.int32(0), jnp.int32(0), intervals[0, 0]

    def step(carry, draws):
        weights, squares, replay, seen, state, x = carry
        action = explore(values(weights, x), draws[0], float(settings.epsilon))
        pair = 2 * state + action
        following = successors[pair]
        low, high = intervals[following]
        after = low + draws[1] * (high - low)
        replay = replay.at[seen % settings.replay].set(
            jnp.array([x, action, rewards[pair], goes_on[pair], after])
        )
        drawn = (draws[2:] * jnp.minimum(seen + 1, settings.replay)).astype(jnp.int32)
        gradient = jax.grad(loss)(weights, replay[drawn]) * (seen + 1 >= settings.batch)
        squares = RMSPROP_DECAY * squares + (1 - RMSPROP_DECAY) * gradient**2
        weights -= float(settings.step) * gradient / (jnp.sqrt(squares) + RMSPROP_FLOOR)
        return weights, squares, replay, seen + 1, following, after

    return begin, step, 2 + settings.batch, lambda carry: jnp.stack(values(carry[0], intervals[0, 0]))


def time_jax(program, settings, generator, unroll):
    """CPU seconds, and each run's last action values at the start."""
    import jax

    begin, step, width, start_values = program

    def chunk(carry, key):
        draws = jax.random.uniform(key, (CHUNK, settings.runs, width))
        return jax.lax.scan(lambda c, d: (jax.vmap(step)(c, d), None), carry, draws, unroll=unroll)[0], None

    def run(key):
        first, second = jax.random.split(key)
        carry = jax.vmap(begin)(jax.random.split(first, settings.runs))
        keys = jax.random.split(second, STEPS_PER_EPISODE * settings.episodes // CHUNK)
        return jax.vmap(start_values)(jax.lax.scan(chunk, carry, keys)[0])

    key = jax.random.key(settings.seed, impl=generator)
    compiled = jax.jit(run).lower(key).compile()
    return measure.best_time(lambda: np.asarray(compiled(key)))


def time_greedify(model, settings):
    train(model, Settings.of(settings.algorithm, runs=1, episodes=1), jobs=1)
    return measure.best_time(lambda: train(model, settings, jobs=1).estimates[:, -1])


def require_agreement(ours, theirs):
    """The two draw different numbers, so their means must agree within five standard errors."""
    error = np.sqrt((ours.var(axis=0, ddof=1) + theirs.var(axis=0, ddof=1)) / len(ours))
    if not (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 5 * error).all():
        raise SystemExit(f"the learned values differ: {ours.mean(axis=0)} against {theirs.mean(axis=0)}")


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    model, seed = Model.of(greedify.load(PROBLEM)), measure.SEED
    cases = [
        (Settings.of("q-learning", episodes=100_000, seed=seed), jax_q_learning, 2),
        (Settings.of("dqn", episodes=5_000, seed=seed), jax_dqn, 3),
    ]
    ours = [time_greedify(model, settings) for settings, *_ in cases]
    peak = f"{measure.peak_megabytes():.0f}"
    measure.table("Learner", "Million steps a second", "JAX", "JAX's best program", "Target", "Ratio", "MB")
    for (settings, build, target), (seconds, values) in zip(cases, ours):
        millions, timings = STEPS_PER_EPISODE * settings.episodes * settings.runs / 1e6, {}
        for masked, generator, unroll in itertools.product((False, True), ("threefry2x32", "rbg"), (1, 3)):
            name = f"{'masks' if masked else 'gathers'}, {generator}, unroll {unroll}"
            timings[name], theirs = time_jax(build(model, settings, masked), settings, generator, unroll)
            require_agreement(values, theirs)
        best = min(timings, key=timings.get)
        rates = (measure.rounded(millions / time) for time in (seconds, timings[best]))
        ratio = measure.ratio(measure.Measured(timings[best], 0), measure.Measured(seconds, 0), target)
        measure.row(settings.algorithm, *rates, best, f"{target}×", ratio, peak)


if __name__ == "__main__":
    main()
