"""θ* in closed form, beside Storm and SymPy's DomainMatrix.

The ratios for θ* start each tool from the policy's chain, already built in its own types. The time with
SymPy objects starts from the `Problem`. Storm gets the best of its three exact solvers on each problem.
Answers must be equal at a random rational point.
"""

import random
from fractions import Fraction

import families
import measure
import peers
from sympy.core.cache import clear_cache

import greedify
from greedify_core.method import Method
from greedify_symbolic import to_sympy
from greedify_symbolic.scalars import evaluated, rational, to_fraction
from greedify_symbolic.study import Study

CASES = [
    *[("no loops", *shape) for shape in [(5, 1), (20, 1), (200, 1), (100, 3), (200, 4)]],
    *[("loops", *shape) for shape in [(5, 1), (20, 1), (28, 1), (50, 1), (200, 1), (20, 2), (10, 4)]],
    ("loops", 20, 1, "transitions"),
    ("loops", 20, 1, "discount"),
    ("loops", 12, 2, "discount"),
    ("loops", 20, 1, "policy", Fraction(0)),
    ("loops", 20, 1, "policy", Fraction(1, 2)),
    ("corridor", 100, 1),
    ("corridor", 40, 2),
    ("grid", 36, 1),
    ("grid", 16, 3),
    ("FrozenLake", 64, 1),
    ("FrozenLake", 64, 2),
]
_PAST_EVERY_PEER = ("loops", 200)


def targets(family, size, count):
    """The least ratios to Storm: of θ*, and of θ* as SymPy objects."""
    if family == "no loops":
        return None if size < 20 else 10 if count >= 3 else 2, None
    if family == "loops" and count == 1:
        return (None, None) if size < 20 else (100, 30)
    return 10, None


def from_chain(problem, td):
    study, method = Study(problem, problem.used_parameters), Method(td)
    study.space.generic(study.evaluation)
    return lambda: study.space.generic(lambda: study.fit(method)).theta


def with_sympy(problem, td):
    for clear in (clear_cache, to_sympy._monomial.cache_clear, to_sympy._power.cache_clear):
        clear()
    return lambda: greedify.derive(problem, td=td).theta


def peer(build, point, limit, task="prepare_theta"):
    built = []

    def prepare():
        built.append(build())
        return getattr(built[-1], task)()

    return measure.isolated(
        prepare, limit, repeats=9, keep=lambda found: built[-1].at(found, point), enough=0.3
    )


def best_storm(problem, point, limit, task="prepare_theta"):
    runs = []
    for solver in peers.STORM_SOLVERS:
        allowed = min([limit, *(run.seconds + 0.1 for run in runs if run.finished)])
        runs.append(peer(lambda solver=solver: peers.Storm(problem, solver), point, allowed, task))
    return min(runs, key=lambda run: run.seconds)


def compare(family, size, count, place="policy", td=None):
    problem, rng = families.make(family, size, count, measure.SEED, place), random.Random(measure.SEED)
    point = {name: Fraction(rng.randrange(1, 10**9), 10**9) for name in problem.used_parameters}
    where = [*map(rational, point.values())]

    def at_point(theta):
        return [to_fraction(evaluated(weight, where)) for weight in theta]

    ours = measure.isolated(lambda: from_chain(problem, td), repeats=9, keep=at_point, enough=0.3)
    converted = measure.isolated(lambda: with_sympy(problem, td), repeats=9, keep=lambda _: None, enough=0.3)
    rivals, (plain, with_objects), cells = [], targets(family, size, count), [""] * 5
    if (family, size) != _PAST_EVERY_PEER:
        rivals.append(peer(lambda: peers.DomainMatrix(problem, td), point, measure.LIMIT))
        cells[-1] = measure.ratio(rivals[0], ours)
    if rivals and td is None:
        # Long enough to tell whether the target is met.
        limit = max(measure.LIMIT, 1.2 * (plain or 0) * ours.seconds)
        rivals.append(storm := best_storm(problem, point, limit))
        wanted = ", ".join(f"{target}×" for target in (plain, with_objects) if target)
        cells[:4] = (
            storm,
            wanted,
            measure.ratio(storm, ours, plain),
            measure.ratio(storm, converted, with_objects),
        )
    # Where no peer finishes, the parameter-free solver at that point is the witness.
    expected = [run.result for run in rivals if run.finished]
    expected.append([*map(to_fraction, from_chain(problem.at(point), td)())])
    measure.require(all(found == ours.result for found in expected), f"the answers differ on {problem.name}")
    if not rivals:
        cells[1], converted_text = "5 s", measure.within(converted.seconds, 5)
    else:
        converted_text = converted
    name = f"{family} ({size}, {count})" + f", in the {place}" * (place != "policy")
    name += f", TD({td})" * (td is not None)
    measure.row(name, ours, converted_text, *cells, f"{max(ours.megabytes, converted.megabytes):.0f}")


def against_values_alone(size):
    """The hardest terms for greedify: all of its work, against only the first of Storm's three steps."""
    problem, point = families.make("loops", size, 1, measure.SEED), {"p0": Fraction(3, 7)}
    ours = measure.isolated(lambda: with_sympy(problem, None), repeats=9, keep=lambda _: None)
    storm = best_storm(problem, point, measure.LIMIT, "prepare_values")
    values = [*greedify.derive(problem, at=point).values.values()]
    measure.require(not storm.finished or storm.result == values, f"the values differ on {problem.name}")
    measure.row(problem.name, ours, storm, "30×", measure.ratio(storm, ours, 30))


def main():
    measure.table(
        "Problem (states, parameters)",
        "θ\\*, s",
        "As SymPy, s",
        "Storm, s",
        "Targets",
        "θ\\* against Storm",
        "As SymPy against Storm",
        "θ\\* against `DomainMatrix`",
        "MB",
    )
    for case in CASES:
        compare(*case)
    measure.table(
        "Problem (states, parameters)", "θ\\* as SymPy, s", "Storm's values alone, s", "Target", "Ratio"
    )
    against_values_alone(28)


if __name__ == "__main__":
    main()
