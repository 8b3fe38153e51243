"""θ* in closed form, beside Storm and SymPy's DomainMatrix.

greedify is timed from the `Problem`; the peers from a chain that is already built. Storm gets the best of its
three exact solvers on each problem. Answers must be equal at a random rational point.
"""

import random
from fractions import Fraction

import families
import measure
import peers

from greedify_core.method import Method
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import evaluated, rational, to_fraction
from greedify_symbolic.study import Study

HALF = Fraction(1, 2)
QUICK = [
    ("no loops", 200, 1),
    ("no loops", 100, 3),
    ("loops", 5, 1),
    ("loops", 20, 1),
    ("loops", 28, 1),
    ("loops", 10, 4),
    ("corridor", 100, 1),
    ("loops", 10, 1, "policy", HALF),
]
FULL = [
    *[("no loops", *shape) for shape in [(5, 1), (20, 1), (200, 1), (100, 3), (200, 4)]],
    *[("loops", *shape) for shape in [(5, 1), (20, 1), (28, 1), (50, 1), (200, 1), (20, 2), (10, 4)]],
    ("loops", 20, 1, "transitions"),
    ("loops", 20, 1, "discount"),
    ("loops", 12, 2, "discount"),
    ("loops", 20, 1, "policy", Fraction(0)),
    ("loops", 20, 1, "policy", HALF),
    ("corridor", 100, 1),
    ("corridor", 40, 2),
    ("grid", 36, 1),
    ("grid", 25, 3),
    ("FrozenLake", 64, 1),
    ("FrozenLake", 64, 2),
]


def theta(problem, td):
    study = Study(problem, problem.used_parameters)
    return study.space.generic(lambda: study.fit(Method(td))).theta


def with_sympy(problem, td):
    from sympy.core.cache import clear_cache

    from greedify_symbolic import to_sympy

    clear_cache()
    to_sympy._monomial.cache_clear()
    to_sympy._power.cache_clear()
    return lambda: to_sympy.column([Exact(x, problem.used_parameters) for x in theta(problem, td)])


def peer(build, task, point, limit):
    built = []

    def prepare():
        built.append(build())
        return getattr(built[-1], task)()

    return measure.isolated(prepare, limit, keep=lambda found: built[-1].at(found, point))


def best_storm(problem, task, point, limit):
    runs = []
    for solver in peers.STORM_SOLVERS:
        allowed = min([limit, *(2 * run.seconds + 0.1 for run in runs)])
        runs.append(peer(lambda solver=solver: peers.Storm(problem, solver), task, point, allowed))
    return min(runs, key=lambda run: run.seconds)


def compare(seed, limit, family, size, count, place="policy", td=None):
    problem, rng = families.make(family, size, count, seed, place), random.Random(seed)
    point = {name: Fraction(rng.randrange(1, 10**9), 10**9) for name in problem.used_parameters}
    where = [*map(rational, point.values())]
    ours = measure.isolated(
        lambda: lambda: theta(problem, td),
        repeats=5,
        keep=lambda xs: [to_fraction(evaluated(x, where)) for x in xs],
    )
    converted = measure.isolated(lambda: with_sympy(problem, td), repeats=5, keep=lambda _: None)
    sympy = peer(lambda: peers.DomainMatrix(problem, td), "prepare_theta", point, limit)
    cells, rivals = ["", "", ""], [sympy]
    if td is None:
        values = best_storm(problem, "prepare_values", point, limit)
        storm = best_storm(problem, "prepare_theta", point, limit) if values.finished else values
        cells = [storm, measure.ratio(storm, ours), measure.ratio(values, converted)]
        rivals.append(storm)
    # Where no peer finishes, the parameter-free solver at that point is the witness.
    expected = [run.result for run in rivals if run.finished]
    expected.append([*map(to_fraction, theta(problem.at(point), td))])
    measure.require(all(found == ours.result for found in expected), f"the answers differ on {problem.name}")
    name = (
        f"{family} ({size}, {count})"
        + f", in the {place}" * (place != "policy")
        + f", TD({td})" * (td is not None)
    )
    measure.row(name, ours, converted, *cells, measure.ratio(sympy, ours), f"{converted.megabytes:.0f}")


def main(full=False, seed=None):
    seed = measure.fresh_seed() if seed is None else seed
    print(f"seed {seed}")
    measure.table(
        "Problem (states, parameters)",
        "θ*, s",
        "with SymPy objects",
        "Storm's θ*, s",
        "θ* against Storm",
        "with SymPy objects, against Storm's values alone",
        "against DomainMatrix",
        "MB",
    )
    for case in FULL if full else QUICK:
        compare(seed, 10 if full else 3, *case)


if __name__ == "__main__":
    main()
