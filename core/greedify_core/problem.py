"""The immutable description of an MDP, its approximator, a policy and claims about them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeAlias

from greedify_core.claim import Claim
from greedify_core.conversion import to_fraction
from greedify_core.default_policy import complete_policy
from greedify_core.display import Displayed
from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.formula import Number, parameters_in, substitute, to_text
from greedify_core.place import Place
from greedify_core.ranges import UNIT, Range

END = "end"
_MOST_ACTIONS_SHOWN = 100

Sparse: TypeAlias = tuple[tuple[int, Number], ...]
"""The entries of a vector that are not plainly zero, as (index, value)."""


@dataclass(frozen=True)
class Action:
    name: str
    to: Sparse
    """The probability of each successor state."""
    ends: Number
    """The probability of terminating."""
    reward: Number


class Problem(Displayed):
    """A problem, built from the same keys as a problem file.

    Numbers may be ints, floats (0.1 is 1/10), fractions, text or SymPy expressions.

    >>> problem = Problem(states={"s": {"go": {"to": "end", "reward": "2*p"}}}, parameters={"p": [0, 1]})
    >>> problem.at(p="1/4").actions[0][0].reward
    Fraction(1, 2)

    States and actions are numbered in the order given, and the attributes use those numbers.
    """

    name: str
    source: str
    notes: tuple[str, ...]
    """What a reader had to repair or assume. Reports repeat them."""
    states: tuple[str, ...]
    actions: tuple[tuple[Action, ...], ...]
    start: Sparse
    discount: Number
    declared_ranges: Mapping[str, Range]
    aggregation: tuple[tuple[int, ...], ...] | None
    """The groups as given, if any. `features` holds their one-hot vectors."""
    features: tuple[Sparse, ...]
    weight_count: int
    given_action_features: tuple[tuple[Sparse, ...], ...] | None
    action_weight_count: int
    given_policy: Mapping[int, tuple[Number, ...]]
    weighting: str | Sparse
    """`visits`, `discounted`, or fixed weights, which need not sum to 1."""
    inputs: tuple[tuple[Fraction, Fraction], ...] | None
    """For each state, the interval from which a neural network's input is drawn."""
    claims: tuple[Claim, ...]

    def __init__(
        self,
        states: Mapping[Any, Any] | None = None,
        *,
        name: str | None = None,
        source: str | None = None,
        notes: Any = None,
        start: Any = None,
        discount: Any = None,
        parameters: Mapping[Any, Any] | None = None,
        aggregation: Any = None,
        features: Mapping[Any, Any] | None = None,
        action_features: Mapping[Any, Any] | None = None,
        policy: Mapping[Any, Any] | None = None,
        weighting: Any = None,
        inputs: Mapping[Any, Any] | None = None,
        claims: Any = None,
    ) -> None:
        given = {key: value for key, value in locals().items() if key != "self" and value is not None}
        self._fill(Place(given))

    @classmethod
    def from_dict(cls, data: Any, origin: str | None = None) -> Problem:
        """From a mapping shaped like a problem file. Errors name `origin`."""
        problem = cls.__new__(cls)
        problem._fill(Place(data, origin, line=getattr(data, "line", None)))
        return problem

    def _fill(self, place: Place, is_valid: bool = False) -> None:
        from greedify_core.problem_reader import fill

        fill(self, place, is_valid)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a Problem is immutable; problem.replace({name}=...) gives a changed copy")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        fields = {name: getattr(self, name) for name in Problem.__annotations__}
        return _restored, ({k: dict(x) if isinstance(x, Mapping) else x for k, x in fields.items()},)

    def __repr__(self) -> str:
        return f"<Problem {self.name!r}: {len(self.states)} states, {self.weight_count} weights>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """How Hypothesis shows a failing example: a small problem in full, as code that rebuilds it."""
        if sum(map(len, self.actions)) > _MOST_ACTIONS_SHOWN:
            printer.text(repr(self))
        else:
            text = self.to_yaml().replace("\\", "\\\\").replace('"', '\\"')
            printer.text(f'greedify.loads("""\n{text}""")')

    @cached_property
    def _identity(self) -> str:
        # Text, since order carries meaning: the first action wins a tie.
        return repr(self.to_dict())

    @cached_property
    def state_index(self) -> Mapping[str, int]:
        return MappingProxyType({state: index for index, state in enumerate(self.states)})

    @cached_property
    def action_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(action.name for actions in self.actions for action in actions))

    @cached_property
    def action_features(self) -> tuple[tuple[Sparse, ...], ...]:
        """φ(s, a): as given, or else x(s) ⊗ the one-hot vector of the action's name."""
        if self.given_action_features is not None:
            return self.given_action_features
        column = {name: index for index, name in enumerate(self.action_names)}
        return tuple(
            tuple(tuple((i * len(column) + column[action.name], x) for i, x in vector) for action in actions)
            for vector, actions in zip(self.features, self.actions)
        )

    @cached_property
    def _completed_policy(self) -> tuple[tuple[tuple[Number, ...], ...], tuple[str, ...]]:
        return complete_policy(self)

    @property
    def policy(self) -> tuple[tuple[Number, ...], ...]:
        """π(a | s), with fresh parameters in each state that has a choice and no given policy."""
        return self._completed_policy[0]

    @cached_property
    def ranges(self) -> Mapping[str, Range]:
        """Every parameter by name: the declared ones, then the default policy's."""
        return MappingProxyType({**self.declared_ranges, **dict.fromkeys(self._completed_policy[1], UNIT)})

    @cached_property
    def parameters(self) -> tuple[Any, ...]:
        """The parameters as plain SymPy symbols, in the order of `ranges`."""
        import sympy

        return tuple(sympy.Symbol(name) for name in self.ranges)

    @cached_property
    def model_parameters(self) -> tuple[str, ...]:
        """The parameters that occur outside the policy and the claims."""
        used = set().union(*map(parameters_in, self._model_numbers()))
        return tuple(name for name in self.declared_ranges if name in used)

    @cached_property
    def used_parameters(self) -> tuple[str, ...]:
        """The parameters that occur outside the claims."""
        used = set(self.model_parameters).union(*(parameters_in(p) for row in self.policy for p in row))
        return tuple(name for name in self.ranges if name in used)

    def _model_numbers(self) -> Iterator[Number]:
        yield self.discount
        vectors = [self.start, *self.features, *(v for row in self.given_action_features or () for v in row)]
        if not isinstance(self.weighting, str):
            vectors.append(self.weighting)
        for actions in self.actions:
            for action in actions:
                yield from (action.reward, action.ends)
                vectors.append(action.to)
        yield from (value for vector in vectors for _, value in vector)

    def to_dict(self) -> dict[str, Any]:
        """The problem file's data, with every number as text."""
        from greedify_core.writer import to_dict

        return to_dict(self)

    def to_yaml(self) -> str:
        from greedify_core.writer import to_yaml

        return to_yaml(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a problem file: JSON if the name ends in `.json`, else YAML."""
        from greedify_core.files import write_file
        from greedify_core.writer import to_json

        write_file(path, to_json(self) if Path(path).suffix.lower() == ".json" else self.to_yaml())

    def replace(self, **changes: Any) -> Problem:
        """A copy with some keys changed; None removes one. `aggregation` and `features` oust each other."""
        return self.changed(changes)

    def changed(self, changes: Mapping[str, Any], origin: str | None = None) -> Problem:
        """As `replace`, with errors that name `origin`."""
        from greedify_core.writer import to_dict

        return Problem.from_dict(merged(to_dict(self, lambda number: number), changes), origin)

    def at(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Problem:
        """A copy with some parameters fixed at exact values within their ranges."""
        from greedify_core.writer import to_dict

        fixed: dict[str, Number] = {}
        for key, value in {**(values or {}), **named}.items():
            name = str(key)
            if name not in self.ranges:
                raise InputError(f"unknown parameter {quoted(name)}; {suggestion(name, self.ranges)}")
            fixed[name] = exact = to_fraction(value, name)
            if exact not in self.ranges[name]:
                raise InputError(f"{name} = {to_text(exact)} is outside its range {self.ranges[name]}")
        if not fixed:
            return self
        # Written out, the default policy keeps its names even where fixing a value makes features equal.
        in_features = set().union(*(parameters_in(x) for vector in self.features for _, x in vector))
        spell_out = not fixed.keys() <= self.declared_ranges.keys() - in_features
        substituted = cache(lambda number: substitute(number, fixed))
        data = to_dict(self, lambda x: x if isinstance(x, Fraction) else substituted(x), spell_out)
        data["parameters"] = {
            name: bounds for name, bounds in data["parameters"].items() if name not in fixed
        }
        if self.claims:
            data["claims"] = [claim.map(lambda number: substitute(number, fixed)) for claim in self.claims]
        problem = Problem.__new__(Problem)
        problem._fill(Place(data), is_valid=True)
        return problem


def _restored(fields: dict[str, Any]) -> Problem:
    problem = Problem.__new__(Problem)
    vars(problem).update({k: MappingProxyType(x) if isinstance(x, dict) else x for k, x in fields.items()})
    return problem


def merged(data: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The keys after some changes. None removes one; `aggregation` and `features` oust each other."""
    given = {key: value for key, value in changes.items() if value is not None}
    ousted = {"aggregation", "features"} if given.keys() & {"aggregation", "features"} else set()
    return {key: value for key, value in data.items() if key not in changes and key not in ousted} | given
