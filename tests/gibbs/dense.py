"""Random problems, and their Gibbs fixed points by plain NumPy and a scan. It uses no solver of ours."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.optimize import brentq, root
from scipy.special import softmax

from greedify import Problem


@dataclass
class Case:
    sixths: np.ndarray
    """(S, A, S + 1) transition probabilities times 6. The last successor is the end."""
    rewards: np.ndarray
    features: np.ndarray
    action_features: np.ndarray
    discount: float
    weighting: object
    critic: str
    td: float | None

    @property
    def problem(self):
        names = [*(f"s{s}" for s in range(len(self.rewards))), "end"]
        states = {
            name: {
                f"a{a}": {"to": {t: Fraction(int(n), 6) for t, n in zip(names, row) if n}, "reward": reward}
                for a, (row, reward) in enumerate(zip(rows, rewards))
            }
            for name, rows, rewards in zip(names, self.sixths, self.rewards)
        }
        return Problem(
            states,
            discount=self.discount,
            features=dict(zip(names, self.features.tolist())),
            action_features={
                s: dict(zip(states[s], own)) for s, own in zip(names, self.action_features.tolist())
            },
            weighting=self.weighting if isinstance(self.weighting, str) else dict(zip(names, self.weighting)),
        )

    @property
    def options(self):
        return {"critic": self.critic, "td": self.td}

    @property
    def moves(self):
        return self.sixths[..., :-1] / 6

    @property
    def actor(self):
        """Each preference is actor·w, plus the reward for a look-ahead."""
        return (
            self.discount * self.moves @ self.features if self.critic == "lookahead" else self.action_features
        )

    @property
    def directions(self):
        """Orthonormal columns that span the changes of w that move the policy."""
        gaps = (self.actor - self.actor[:, :1]).reshape(-1, self.actor.shape[-1])
        return np.linalg.svd(gaps)[2][: np.linalg.matrix_rank(gaps)].T

    def policy(self, weights, tau):
        return softmax((self.actor @ weights + self.rewards * (self.critic == "lookahead")) / tau, axis=1)

    def evaluate(self, policy):
        """The joint TD(λ) equations on the chain of state-action pairs, solved as they are written."""
        size, count = policy.shape
        chain = np.einsum("sa,sat->st", policy, self.moves)
        if isinstance(self.weighting, str):
            decay = self.discount if self.weighting == "discounted" else 1
            mass = np.linalg.inv(np.eye(size) - decay * chain)[0]
        else:
            mass = np.array(self.weighting, float)
        pairs = self.discount * np.einsum("sat,tb->satb", self.moves, policy).reshape(size * count, -1)
        values = np.repeat(self.features, count, axis=0)
        score = self.action_features - np.einsum("sa,saf->sf", policy, self.action_features)[:, None]
        basis = {
            "lookahead": values,
            "q": self.action_features.reshape(size * count, -1),
            "advantage": np.hstack([score.reshape(size * count, -1), values]),
        }[self.critic]
        traces = np.linalg.inv(np.eye(len(pairs)) - (1 if self.td is None else self.td) * pairs)
        left = basis.T * (mass[:, None] * policy).ravel() @ traces
        solution = np.linalg.lstsq(left @ (basis - pairs @ basis), left @ self.rewards.ravel(), rcond=1e-13)[
            0
        ]
        return solution[: self.actor.shape[-1]]

    def update(self, tau):
        """The undamped update, on the coordinates of `directions`."""
        directions = self.directions
        return lambda x: directions.T @ self.evaluate(self.policy(directions @ np.atleast_1d(x), tau))

    def kappa_max(self, weights, tau):
        update, x = self.update(tau), self.directions.T @ weights
        slopes = [(update(x + h) - update(x - h)) / (2e-5 * tau) for h in 1e-5 * tau * np.eye(len(x))]
        return max(min(2 * (1 - own.real) / abs(1 - own) ** 2 for own in np.linalg.eigvals(slopes)), 0)

    def scan(self, tau, reach=15):
        """The fixed policies with no probability below e^−reach: all in one dimension, and most in more."""
        update, directions = self.update(tau), self.directions
        size = directions.shape[1]
        edge = reach * tau / np.ptp(self.actor @ directions, axis=1).max()
        if size == 1:
            grid = np.linspace(-edge, edge, 401) + 1e-7
            signs = np.sign([update(x)[0] - x for x in grid])
            changes = np.flatnonzero(signs[1:] != signs[:-1])
            found = [[brentq(lambda x: update(x)[0] - x, *grid[i : i + 2], xtol=1e-14)] for i in changes]
        else:
            starts = np.random.default_rng(0).normal(size=(20, size)) * edge / 4
            found = [root(lambda x: update(x) - x, start, tol=1e-12).x for start in starts]
        fixed = [self.policy(directions @ x, tau) for x in found if abs(update(x) - x).max() < 1e-9]
        return [policy for policy in fixed if policy.min() > np.exp(-reach)]


def random_case(seed, width, states=3, actions=2, critic=None):
    """Each state leads to the next and each action may end, so every policy is proper."""
    random = np.random.default_rng(seed)
    sixths = np.zeros((states, actions, states + 1), int)
    sixths[..., -1] = 1
    for s, a in np.ndindex(states, actions):
        sixths[s, a, s + 1 if a == 0 else random.integers(states + 1)] += 2
        sixths[s, a, random.integers(states + 1)] += 3
    shares = random.integers(1, 4, states)
    fixed = [Fraction(int(n), int(shares.sum())) for n in shares]
    weighting = ["visits", "visits", "discounted", fixed][random.integers(4)]
    return Case(
        sixths,
        rewards=random.integers(-4, 5, (states, actions)),
        features=random.integers(-1, 3, (states, width)),
        action_features=random.integers(-1, 2, (states, actions, width)),
        discount=[1, 0.9][random.integers(2)],
        weighting=weighting,
        critic=critic or ["advantage", "q", "lookahead"][seed % 3],
        td=[None, None, 0, 0.5][random.integers(4)],
    )


def as_array(policy):
    return np.array([[*row.values()] for row in policy.values()])


def aggregated_case(seed, groups, states, actions=2, critic=None):
    case = random_case(seed, groups, states, actions, critic)
    case.features = np.eye(groups, dtype=int)[np.random.default_rng(seed).permutation(states) % groups]
    case.action_features = np.einsum("sg,ab->sagb", case.features, np.eye(actions, dtype=int))
    case.action_features = case.action_features.reshape(states, actions, -1)
    return case
