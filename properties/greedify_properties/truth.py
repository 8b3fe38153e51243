"""What a claim means: whether it is true on the piece of parameter space that a study is visiting."""

from __future__ import annotations

from collections.abc import Iterable

from greedify_core.claim import PATHOLOGIES, Claim
from greedify_core.formula import RELATIONS, Condition, Formula, Number, evaluate
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic.attractors import Flow, fixed_point_count
from greedify_symbolic.divergence import fate
from greedify_symbolic.iteration import Iteration
from greedify_symbolic.scalars import ONE, Scalar, divide, rational
from greedify_symbolic.study import Study

_ABSENT = {"improper": "the policy is improper", "no-fit": "the TD equation has no solution"}


def parameters_of(claim: Claim, problem: Problem) -> set[str]:
    """The parameters on which its truth can depend."""
    if claim.kind in ("fixed_points", "pathology"):
        return {*claim.parameters, *problem.model_parameters}
    leaves = (leaf for number in claim.numbers() if isinstance(number, Formula) for leaf in number.leaves)
    if claim.kind == "holds" and all(leaf.op == "parameter" for leaf in leaves):
        return claim.parameters
    return {*claim.parameters, *problem.used_parameters}


class _Missing(Exception):
    """A value does not exist. The message says which, and why."""


class Truth:
    def __init__(self, study: Study, method: Method) -> None:
        self._study, self._method, self._space = study, method, study.space
        self.seen: dict[str, Scalar | None] = {}
        """The values that were looked at."""

    def failure(self, claim: Claim) -> str | None:
        """Why the claim is false here, or None if it is true."""
        try:
            in_scope = claim.when is None or self._in_scope(claim.when)
            if not in_scope and not claim.exactly:
                return None
            holds, facts = self._statement(claim)
        except _Missing as missing:
            return str(missing)
        if holds == in_scope:
            return None
        return facts if in_scope else f"{facts}, though the condition is false"

    def _statement(self, claim: Claim) -> tuple[bool, str]:
        """Whether it holds, and what is the case."""
        if claim.kind == "theta":
            return self._theta_is(claim.subject)
        if claim.kind == "greedy":
            return self._greedy_is(*claim.subject)
        if claim.kind == "fixed_points":
            count = fixed_point_count(self._iteration())
            return count == claim.subject, f"API has {count} fixed point{'' if count == 1 else 's'}"
        if claim.kind == "pathology":
            return self._shows(claim.subject)
        if claim.kind == "diverges":
            return self._diverges(claim.subject)
        # Every value that the statement names must exist, even one that its logic could do without.
        for number in claim.subject.numbers():
            self._number(number)
        holds = self._in_scope(claim.subject)
        return holds, f"the statement is {'true' if holds else 'false'}"

    def _iteration(self) -> Iteration:
        return self._space.recall(("iteration", self._method), lambda: Iteration(self._study, self._method))

    def _shows(self, pathology: str) -> tuple[bool, str]:
        iteration = self._iteration()
        if not self._space.ranges:
            found = [*filter(Flow.of(iteration).shows, PATHOLOGIES)]
            return pathology in found, f"the pathologies are: {', '.join(found) or 'none'}"
        if pathology == "multiple-fixed-points":
            holds = fixed_point_count(iteration) > 1
        else:
            holds = Flow.of(iteration).shows(pathology)
        return holds, f"{pathology} is {'' if holds else 'not '}among the pathologies"

    def _diverges(self, algorithm: str) -> tuple[bool, str]:
        found = fate(self._study, self._method, algorithm)
        if found == "improper":
            raise _Missing(f"TD(1) has no target: {_ABSENT[found]}")
        return found == "diverges", f"{algorithm} {found}"

    def _theta(self) -> tuple[Scalar, ...]:
        fit = self._study.fit(self._method)
        if fit.theta is None:
            raise _Missing(f"there is no θ*: {_ABSENT[fit.outcome]}")
        return fit.theta

    def _theta_is(self, claimed: tuple[Number, ...]) -> tuple[bool, str]:
        theta = self._theta()
        if len(theta) != len(claimed):
            return False, f"θ* has {len(theta)} weights under the critic {self._method.critic}"
        for index, value in enumerate([*map(self._number, claimed)]):
            if not self._space.is_zero(theta[index] - value):
                self.seen |= {f"theta[{index}]": theta[index], "the claim's value": value}
                return False, "θ* differs"
        return True, "θ* is as stated"

    def _greedy_is(self, state: str, action: str) -> tuple[bool, str]:
        self._theta()
        greedy, index = self._study.greedy(self._method), self._study.problem.state_index[state]
        names = [option.name for option in self._study.problem.actions[index]]
        assert greedy is not None
        holds = greedy.takes(index, names.index(action))
        if self._space.ranges:
            return holds, f"{action} is {'' if holds else 'not '}greedy"
        best = [names[number] for number in greedy.choice(index).actions]
        return holds, f"{best[0]} is greedy" + (
            f", as the first of a tie with {', '.join(best[1:])}" * bool(best[1:])
        )

    def _in_scope(self, condition: Condition) -> bool:
        """A part that speaks of a missing value does no harm where the other parts settle the answer."""
        if condition.op in RELATIONS:
            left, right = map(self._number, condition.args)
            return self._space.holds(left - right, condition.op)
        if condition.op == "not":
            return not self._in_scope(condition.args[0])
        return self._settled(condition.args, deciding=condition.op == "or")

    def _settled(self, conditions: Iterable[Condition], deciding: bool) -> bool:
        missing = None
        for condition in conditions:
            try:
                if self._in_scope(condition) == deciding:
                    return deciding
            except _Missing as error:
                missing = error
        if missing:
            raise missing
        return not deciding

    def _number(self, number: Number) -> Scalar:
        return evaluate(number, self._leaf, rational, self._inverse)

    def _inverse(self, value: Scalar) -> Scalar:
        if self._space.is_zero(value):
            raise _Missing("the claim divides by zero")
        return divide(ONE, value)

    def _leaf(self, leaf: Formula) -> Scalar:
        if leaf.op == "parameter":
            return self._space.parameter(leaf.args[0])
        if leaf.op == "theta":
            theta = self._theta()
            if leaf.args[0] >= len(theta):
                raise _Missing(f"there is no {leaf} under the critic {self._method.critic}")
            value = theta[leaf.args[0]]
        else:
            evaluation = self._study.evaluation(self._method.epsilon)
            states = self._study.problem.state_index
            value = evaluation.expected_return if leaf.op == "J" else evaluation.value(states[leaf.args[0]])
        if value is None:
            raise _Missing(f"{leaf} does not exist: the policy may never end")
        self.seen[str(leaf)] = value
        return value
