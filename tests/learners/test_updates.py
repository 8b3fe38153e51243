"""Each update rule, against steps worked by hand and against a second implementation on dense arrays."""

import autograd
import autograd.numpy as anp
import numpy as np
import pytest

from greedify import Problem
from greedify_numeric.learners import dqn, network
from greedify_numeric.learners.agents import learner_of
from greedify_numeric.learners.settings import Settings
from greedify_numeric.learners.training import train
from greedify_numeric.learners.world import empty_tally, uniform, world_of
from greedify_numeric.model import Model

# Chance, loops, a discount, and states that differ in their actions and in the order of them.
TANGLE = Problem(
    states={
        "a": {
            "x": {"to": {"a": 0.3, "b": 0.5, "c": 0.2}, "reward": 1},
            "y": {"to": "c", "reward": -2},
            "z": {"to": {"b": 0.5, "end": 0.5}},
        },
        "b": {"z": {"to": "a", "reward": 0.5}, "x": {"to": {"c": 0.6, "end": 0.4}, "reward": 3}},
        "c": {"x": {"to": {"a": 0.7, "end": 0.3}, "reward": -1}},
    },
    start={"a": 0.6, "b": 0.4},
    discount=0.9,
    aggregation=[["a", "b"]],
    inputs={"a": [-1, 0], "b": 0.25, "c": [0.5, 2]},
)
DENSE = TANGLE.replace(features={"a": [1, 0.5], "b": [-0.5, 1], "c": [0, 0]})


class SplitMix:
    def __init__(self, state):
        self.state = int(state)

    def integer(self):
        z = self.state = (self.state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    def __call__(self):
        return (self.integer() >> 11) / 2**53


def test_uniform_follows_the_published_splitmix64_sequence():
    with np.errstate(over="ignore"):
        stream = np.zeros(1, np.uint64)
        drawn = [uniform(stream) for _ in range(2)]
    assert drawn == [(z >> 11) / 2**53 for z in (0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4)]


def one_episode(problem, algorithm, weights, **options):
    """With the stream at 0, the first uniform number is 0.883."""
    model = Model.of(problem)
    learner, world = learner_of(model, Settings.of(algorithm, step=0.5, **options)), world_of(model, 10)
    agent = learner.new_agent(np.random.default_rng(0))
    agent.weights[:] = weights
    with np.errstate(over="ignore"):
        total, _, _ = learner.kernels.episode(world, agent, empty_tally(world), np.zeros(1, np.uint64))
    return total, agent.weights.tolist()


CHAIN = Problem(
    states={
        "s": {"go": {"to": "t", "reward": 1}},
        "t": {"low": {"to": "end", "reward": 2}, "high": {"to": "end", "reward": 6}},
    },
    discount=0.5,
    action_features={"s": {"go": [1, 0, 0]}, "t": {"low": [0, 1, 0], "high": [0, 0, 1]}},
)


@pytest.mark.parametrize(("algorithm", "first"), [("q-learning", 1.5), ("sarsa", 0.5)])
def test_q_learning_backs_up_the_best_action_and_sarsa_the_one_taken(algorithm, first):
    # Exploration takes high, worth 0, where low is worth 4: the targets for s are 1 + 4/2 and 1 + 0/2.
    assert one_episode(CHAIN, algorithm, [0, 4, 0], epsilon=1) == (4, [first, 4, 3])


def test_actor_critics_and_reinforce_by_hand():
    # The actor draws high from (1/2, 1/2), so its score is (-1/2, 1/2). With v = (0, 2), δ is 2 and then 4.
    # The actor moves by step · γ · δ · 1/2 = 1/2. TD moves v by δ/2; the returns are 4 and 6.
    assert one_episode(CHAIN, "ac-td", [0, 0, 0, 0, 2]) == (4, [0, -0.5, 0.5, 1, 4])
    assert one_episode(CHAIN, "ac-mc", [0, 0, 0, 0, 2]) == (4, [0, -0.5, 0.5, 2, 4])
    assert one_episode(CHAIN, "reinforce", [0, 0, 0]) == (4, [0, -0.75, 0.75])


def test_a_tie_goes_to_the_first_action():
    assert one_episode(CHAIN, "q-learning", [0, 0, 0], epsilon=0)[0] == 1 + 2 / 2


class Reference:
    """A run from the textbook equations, drawing the same random numbers."""

    def __init__(self, model, settings, size):
        rng = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=(0,)))
        self.model, self.settings, self.w = model, settings, rng.standard_normal(size)
        self.draw = SplitMix(rng.integers(2**64, dtype=np.uint64))
        self.step, self.gamma, self.end = float(settings.step), model.discount, len(model.start)
        self.cut = 0

    def sample(self, chances):
        possible = np.flatnonzero(chances)
        return (
            possible[0] if len(possible) == 1 else np.searchsorted(np.cumsum(chances), self.draw(), "right")
        )

    def pairs(self, state):
        return np.flatnonzero(self.model.owner == state)

    def move(self, pair):
        return self.sample([*self.model.transitions[pair], self.model.ends[pair]])

    def explore(self, state, values):
        pairs, epsilon = self.pairs(state), float(self.settings.epsilon)
        if len(pairs) > 1 and (draw := self.draw()) < epsilon:
            return pairs[int(draw / epsilon * len(pairs))]
        return pairs[np.argmax(values[pairs])]

    def value_episode(self):
        phi, state, pair = self.model.action_features, self.sample(self.model.start), None
        for _ in range(self.settings.max_steps):
            if pair is None:
                pair = self.explore(state, phi @ self.w)
            state, following, ahead = self.move(pair), None, 0
            if state != self.end and self.settings.algorithm == "sarsa":
                following = self.explore(state, phi @ self.w)
                ahead = phi[following] @ self.w
            elif state != self.end:
                ahead = max(phi[self.pairs(state)] @ self.w)
            self.w += (
                self.step * (self.model.rewards[pair] + self.gamma * ahead - phi[pair] @ self.w) * phi[pair]
            )
            pair = following
            if state == self.end:
                return
        self.cut += 1

    def actor_episode(self):
        phi, algorithm = self.model.action_features, self.settings.algorithm
        u, theta = np.split(self.w, [phi.shape[1]])
        x = np.vstack([self.model.features, [0, 0]])[:, : len(theta)]

        def log_chance(u, state, pair):
            return anp.dot(phi[pair], u) - anp.log(anp.exp(anp.dot(phi[self.pairs(state)], u)).sum())

        score, state, path = autograd.grad(log_chance), self.sample(self.model.start), []
        while state != self.end and len(path) < self.settings.max_steps:
            pairs = self.pairs(state)
            pair = pairs[self.sample(np.exp([log_chance(u, state, each) for each in pairs]))]
            following = self.move(pair)
            error = self.model.rewards[pair] + self.gamma * x[following] @ theta - x[state] @ theta
            if algorithm != "reinforce":
                u += self.step * self.gamma ** len(path) * error * score(u, state, pair)
            if algorithm == "ac-td":
                theta += self.step * error * x[state]
            path.append((state, pair))
            state = following
        self.cut += state != self.end
        gains = [*(self.model.rewards[pair] for _, pair in path), x[state] @ theta]
        for time, (state, pair) in reversed(list(enumerate(path))):
            to_come = sum(self.gamma**k * gain for k, gain in enumerate(gains[time:]))
            if algorithm == "ac-mc":
                theta += self.step * (to_come - x[state] @ theta) * x[state]
            if algorithm == "reinforce":
                u += self.step * self.gamma**time * to_come * score(u, state, pair)

    def dqn_run(self):
        settings, memory, squares = self.settings, [], 0
        intervals = np.array([*self.model.problem.inputs, (0, 0)], float)

        def observe(state):
            return intervals[state, 0] + self.draw() * np.ptp(intervals[state])

        for _ in range(settings.episodes):
            state = self.sample(self.model.start)
            seen = observe(state)
            for _ in range(settings.max_steps):
                pair = self.explore(state, outputs(self.w, seen)[OUTPUT_OF_PAIR])
                state = self.move(pair)
                memory.append(
                    (seen, OUTPUT_OF_PAIR[pair], self.model.rewards[pair], seen := observe(state), state)
                )
                if len(memory) >= settings.batch:
                    slots = [*{i % settings.replay: item for i, item in enumerate(memory)}.values()]
                    batch = [slots[int(self.draw() * len(slots))] for _ in range(settings.batch)]
                    gradient = autograd.grad(loss)(self.w, self.w.copy(), batch, float(settings.l2))
                    squares = 0.99 * squares + 0.01 * gradient**2
                    self.w = self.w - self.step * gradient / (np.sqrt(squares) + 1e-8)
                if state == self.end:
                    break
        return len(memory)


@pytest.mark.parametrize("problem", [TANGLE, DENSE], ids=["aggregation", "features"])
@pytest.mark.parametrize("algorithm", ["q-learning", "sarsa", "ac-mc", "ac-td", "reinforce"])
def test_compiled_runs_match_the_textbook_equations(algorithm, problem):
    explores = {"epsilon": 0.4} if algorithm in ("q-learning", "sarsa") else {}
    model = Model.of(problem)
    settings = Settings.of(algorithm, runs=1, episodes=25, max_steps=4, step=0.1, seed=7, **explores)
    runs = train(model, settings, jobs=1)
    reference = Reference(model, settings, 8 if algorithm.startswith("ac") else 6)
    for _ in range(settings.episodes):
        reference.value_episode() if explores else reference.actor_episode()
    assert runs.weights[0] == pytest.approx(reference.w, abs=1e-10)
    assert 0 < runs.cut[0] == reference.cut < settings.episodes


HIDDEN = 3
OUTPUT_OF_PAIR = [0, 1, 2, 2, 0, 0]
OUTPUTS_OF_STATE = [[0, 1, 2], [2, 0], [0], []]


def outputs(weights, x):
    units = 1 / (1 + anp.exp(-(weights[:HIDDEN] * x + weights[HIDDEN : 2 * HIDDEN])))
    last = anp.reshape(weights[2 * HIDDEN :], (3, HIDDEN + 1))
    return anp.dot(last[:, :HIDDEN], units) + last[:, HIDDEN]


def loss(weights, frozen, batch, l2):
    total = 0
    for x, output, reward, after, state in batch:
        target = reward + 0.9 * max(outputs(frozen, after)[OUTPUTS_OF_STATE[state]], default=0)
        total = total + (outputs(weights, x)[output] - target) ** 2
    return total / len(batch) / 2 + l2 * anp.sum(weights**2) / 2


@pytest.mark.parametrize("seed", range(3))
def test_dqn_gradient_matches_automatic_differentiation(seed):
    model, rng = Model.of(TANGLE), np.random.default_rng(seed)
    agent = learner_of(model, Settings.of("dqn", hidden=HIDDEN, batch=8, l2=0.3)).new_agent(rng)
    batch = [(rng.normal(), rng.integers(3), rng.normal(), rng.normal(), i % 4) for i in range(8)]
    columns = np.array(batch).T
    agent.batch.inputs[:], agent.replay.drawn[:] = columns[[0, 3]].ravel(), columns[[1, 2, 4]]
    dqn.loss_gradient(world_of(model, 1), agent)
    weights = agent.weights.astype(float)
    assert agent.gradient == pytest.approx(autograd.grad(loss)(weights, weights, batch, 0.3), abs=1e-5)


def test_compiled_dqn_matches_a_run_by_automatic_differentiation():
    model = Model.of(TANGLE)
    options = {"hidden": HIDDEN, "batch": 9, "replay": 12, "epsilon": 0.4, "l2": 0.01}
    settings = Settings.of("dqn", runs=1, episodes=12, max_steps=4, seed=3, **options)
    runs, reference = train(model, settings, jobs=1), Reference(model, settings, 18)
    assert runs.steps[0] == reference.dqn_run() > 2 * settings.replay
    assert runs.weights[0] == pytest.approx(reference.w, abs=1e-4)


def test_a_networks_policy_is_each_actions_share_of_the_interval():
    # One unit, σ(4x + 1). Output x is that, and y is 1/2, so x is greedy above -1/4: a quarter of [-1, 0].
    model = Model.of(TANGLE)
    agent = learner_of(model, Settings.of("dqn", hidden=1)).new_agent(np.random.default_rng(0))
    agent.weights[:], policy = [4, 1, 1, 0, 0, 0.5, 0, -9], np.zeros(6)
    dqn.network_policy(world_of(model, 1), agent, policy)
    assert policy.tolist() == [0.25, 0.75, 0, 0, 1, 1]


def test_the_rational_sigmoid_is_accurate_everywhere():
    points = np.float32([*np.linspace(-30, 30, 2001), -1e30, 1e30])
    exact = (1 + np.tanh(points.astype(float) / 2)) / 2
    assert abs([network.sigmoid(z) for z in points] - exact).max() < 4e-7
