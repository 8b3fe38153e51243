"""One problem in one parameter space, with what has been worked out there kept for reuse."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.fit import Fit, fit
from greedify_symbolic.greedy import Greedy, Lookahead
from greedify_symbolic.model import Model, exploring, stated_policy
from greedify_symbolic.spaces import space_of


class Study:
    """Each method answers for the piece that `space` is visiting, inside `space.sweep` or `space.generic`.

    Without parameters there is one piece, and methods may be called directly.
    """

    def __init__(self, problem: Problem, parameters: Iterable[str] = ()) -> None:
        wanted = set(parameters)
        self.problem = problem
        self.space = space_of({name: bounds for name, bounds in problem.ranges.items() if name in wanted})

    def model(self) -> Model:
        return self.space.recall("model", lambda: Model(self.problem, self.space))

    def lookahead(self, critic: str) -> Lookahead:
        return self.space.recall(("lookahead", critic), lambda: Lookahead(self.model(), critic))

    def evaluation(self, epsilon: Fraction = Fraction(0)) -> Evaluation:
        """Of the problem's own policy."""

        def work() -> Evaluation:
            return Evaluation(
                self.model(), exploring(self.problem, stated_policy(self.problem, self.space), epsilon)
            )

        return self.space.recall(("evaluation", epsilon), work)

    def fit(self, method: Method) -> Fit:
        """Of the problem's own policy."""
        return self.space.recall(
            ("fit", method), lambda: fit(self.evaluation(method.epsilon), method, self.space)
        )

    def greedy(self, method: Method) -> Greedy | None:
        """At the fit of the problem's own policy, if there is one."""
        return self.space.recall(("greedy", method), lambda: self.greedy_at(self.fit(method), method.critic))

    def greedy_at(self, found: Fit, critic: str) -> Greedy | None:
        if found.theta is None:
            return None
        return Greedy(self.lookahead(critic), found.theta, self.space, found.free)


class Studies:
    """The studies of one problem, by the parameters that they range over."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._studies: dict[frozenset[str], Study] = {}

    def over(self, parameters: Iterable[str]) -> Study:
        key = frozenset(parameters)
        if key not in self._studies:
            self._studies[key] = Study(self.problem, key)
        return self._studies[key]
