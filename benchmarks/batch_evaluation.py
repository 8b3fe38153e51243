"""Values, weighting, return and θ* of 100,000 six-state problems, against JAX and QuantEcon."""

import os

import jax
import jax.numpy as jnp
import measure
import numpy as np
from jax.scipy.linalg import cho_factor, cho_solve, lu_factor, lu_solve
from quantecon.markov import DiscreteDP

from greedify.numeric import evaluate_batch

COUNT, STATES, WEIGHTS, DISCOUNT = 100_000, 6, 3, 0.9


def problems():
    rng = np.random.default_rng(measure.SEED)
    moves, start = rng.dirichlet(np.ones(STATES), (COUNT, STATES)), rng.dirichlet(np.ones(STATES), COUNT)
    return moves, rng.normal(size=(COUNT, STATES)), start, rng.normal(size=(COUNT, STATES, WEIGHTS))


def with_greedify(*arrays):
    batch = evaluate_batch(*arrays, DISCOUNT)
    return batch.values, batch.weighting, batch.expected_return, batch.theta


@jax.jit
@jax.vmap
def with_jax(moves, rewards, start, features):
    """One factorisation serves both solves, in double precision like the others."""
    factors = lu_factor(jnp.eye(STATES) - DISCOUNT * moves)
    values, visits = lu_solve(factors, rewards), lu_solve(factors, start, trans=1)
    weighting = visits / visits.sum()
    weighted = features.T * weighting
    return values, weighting, start @ values, cho_solve(cho_factor(weighted @ features), weighted @ values)


def with_quantecon(moves, rewards, *_):
    """It offers the values only."""
    only = np.zeros(STATES, int)
    return [
        np.array(
            [
                DiscreteDP(r[:, None], p[:, None], DISCOUNT).evaluate_policy(only)
                for p, r in zip(moves, rewards)
            ]
        )
    ]


def main():
    # One core for all. On two, JAX's batched LU hung.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    jax.config.update("jax_enable_x64", True)
    arrays = problems()
    ours, answer = measure.best_time(lambda: with_greedify(*arrays), 7)
    ours = measure.Measured(ours, measure.peak_megabytes())
    measure.table("Peer", "greedify, s", "Peer, s", "Target", "Ratio", "MB, with the peers imported")
    # JAX is not charged for compiling or for copying its input, nor QuantEcon for compiling.
    on_device = jax.block_until_ready([*map(jnp.asarray, arrays)])
    with_quantecon(*(array[:2] for array in arrays))
    for name, work, repeats, target in (
        ("JAX", lambda: jax.block_until_ready(with_jax(*on_device)), 7, 2),
        ("QuantEcon", lambda: with_quantecon(*arrays), 1, None),
    ):
        seconds, theirs = measure.best_time(work, repeats)
        for mine, other in zip(answer, theirs):
            np.testing.assert_allclose(mine, other, rtol=1e-7, atol=1e-9)
        peer, wanted = measure.Measured(seconds, 0), f"{target}×" if target else ""
        measure.row(name, ours, peer, wanted, measure.ratio(peer, ours, target), f"{ours.megabytes:.0f}")


if __name__ == "__main__":
    main()
