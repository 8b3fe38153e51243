"""Write a problem in the PRISM language, which PRISM and Storm read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction

from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.formats.imported import unused
from greedify_core.formula import Number, add, multiply, negate, to_text
from greedify_core.problem import Action, Problem

MODELS = ("mdp", "dtmc")

_RESERVED = """
A bool ceil clock const ctmc ctmdp C double dtmc E endinit endinvariant endmodule endobservables endplayer
endrewards endsystem false floor formula filter func F global G init invariant I int label log ma max mdp
min mod module X nondeterministic observable observables of player Pmax Pmin P pomdp popta pow probabilistic
prob pta rate rewards Rmax Rmin round R S smg stochastic system true U W s problem
"""
_LARGEST_INT = 2**31 - 1
_NEGATIVE = "Solve in exact arithmetic: with negative rewards, Storm's floating-point answer can be wrong."


def to_prism(problem: Problem, model: str = "mdp") -> str:
    """The decision process (`mdp`), or the chain that its policy makes (`dtmc`).

    The variable `s` is the state's number. The discount becomes a chance of ending, so the expected total
    reward of a state is its value.
    """
    if model not in MODELS:
        raise InputError(f"unknown PRISM model {quoted(model)}; {suggestion(str(model), MODELS)}")
    parameters = _identifiers(
        problem.model_parameters if model == "mdp" else problem.used_parameters, "x", ()
    )
    labels = _identifiers(problem.action_names, "a", parameters.values())
    end = len(problem.states)
    commands, rewards = [], []
    for state, actions in enumerate(problem.actions):
        commands.append(f"// {_comment(problem.states[state])}")
        for action in actions if model == "mdp" else [_mixture(actions, problem.policy[state])]:
            guard = f"[{labels.get(action.name, '')}] s={state}"
            commands.append(f"{guard} -> {_updates(_discounted(action, problem.discount, end), parameters)};")
            if action.reward != 0:
                rewards.append(f"{guard} : {_expression(action.reward, parameters)};")
    commands += ["// end", f"[] s={end} -> true;"]
    first = problem.start[0][0]
    if len(problem.start) > 1:
        first = end + 1
        commands += ["// the draw of the start", f"[] s={first} -> {_updates(problem.start, parameters)};"]
    lines = [
        *([f"// {_comment(problem.name)}"] if problem.name else []),
        model,
        *(
            f"const double {new}; // {_comment(old)} in {problem.ranges[old]}"
            for old, new in parameters.items()
        ),
        "\nmodule problem",
        *(f"  {line}" for line in [f"s : [0..{max(end, first)}] init {first};", *commands]),
        "endmodule",
        f'\nlabel "end" = s={end};',
        '\nrewards "reward"',
        *([f"  // {_NEGATIVE}"] if _may_be_negative(problem) else []),
        *(f"  {line}" for line in rewards or ["true : 0;"]),
        "endrewards",
    ]
    return "\n".join(lines) + "\n"


def _may_be_negative(problem: Problem) -> bool:
    rewards = (action.reward for actions in problem.actions for action in actions)
    return any(not isinstance(reward, Fraction) or reward < 0 for reward in rewards)


def _mixture(actions: Iterable[Action], chances: Iterable[Number]) -> Action:
    taken = [(action, chance) for action, chance in zip(actions, chances) if chance != 0]
    terms: dict[int, list[Number]] = {}
    for action, chance in taken:
        for successor, value in action.to:
            terms.setdefault(successor, []).append(multiply(chance, value))
    return Action(
        "",
        tuple((successor, add(*parts)) for successor, parts in terms.items()),
        add(*(multiply(chance, action.ends) for action, chance in taken if action.ends != 0)),
        add(*(multiply(chance, action.reward) for action, chance in taken if action.reward != 0)),
    )


def _discounted(action: Action, discount: Number, end: int) -> list[tuple[int, Number]]:
    ends = add(
        Fraction(1), negate(discount), *([multiply(discount, action.ends)] if action.ends != 0 else [])
    )
    return [*((successor, multiply(discount, chance)) for successor, chance in action.to), (end, ends)]


def _updates(chances: Iterable[tuple[int, Number]], names: Mapping[str, str]) -> str:
    return " + ".join(f"{_expression(x, names)} : (s'={state})" for state, x in chances if x != 0)


def _expression(number: Number, names: Mapping[str, str]) -> str:
    if isinstance(number, Fraction):
        # PRISM's integers have 32 bits.
        point = ".0" if max(abs(number.numerator), number.denominator) > _LARGEST_INT else ""
        text = "/".join(part + point for part in to_text(number).split("/"))
        return text if text.isdigit() else f"({text})"
    if number.op == "parameter":
        return names[number.args[0]]
    if number.op == "pow":
        return f"pow({_expression(number.args[0], names)}, {number.args[1]})"
    parts = [_expression(argument, names) for argument in number.args]
    if number.op in ("neg", "inv"):
        return f"({'-' if number.op == 'neg' else '1/'}{parts[0]})"
    return f"({(' + ' if number.op == 'add' else '*').join(parts)})"


def _identifiers(names: Iterable[str], prefix: str, taken: Iterable[str]) -> dict[str, str]:
    """Each name itself where the language allows it, and else the prefix and its position."""
    names, used = list(names), {*taken, *_RESERVED.split()}
    chosen = {
        name: name for name in names if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name not in used
    }
    used.update(chosen)
    return {name: chosen.get(name) or unused(f"{prefix}{index}", used) for index, name in enumerate(names)}


def _comment(text: str) -> str:
    return ascii(text)[1:-1]
