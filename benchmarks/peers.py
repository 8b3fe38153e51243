"""θ* by Storm and by SymPy's DomainMatrix.

Each `prepare_` method builds the chain, which is not timed, and returns the work that is.
"""

from fractions import Fraction
from functools import reduce
from operator import add

from greedify_core.formula import evaluate

STORM_SOLVERS = ("EIGEN", "ELIMINATION", "TOPOLOGICAL")


def chain(problem, parameters, number):
    """γP as rows, P's transpose as rows, r and the start, in the peer's own polynomials."""

    def lifted(x):
        if isinstance(x, Fraction):
            return number(x)
        return evaluate(x, lambda leaf: parameters[leaf.args[0]], number)

    zero, discount = number(0), lifted(problem.discount)
    forward, backward, rewards = [], [{} for _ in problem.states], []
    for state, (actions, chances) in enumerate(zip(problem.actions, problem.policy)):
        row, reward = {}, zero
        for action, chance in zip(actions, chances):
            if chance != 0:
                reward = reward + lifted(chance) * lifted(action.reward)
                for successor, value in action.to:
                    row[successor] = row.get(successor, zero) + lifted(chance) * lifted(value)
        for successor, value in row.items():
            backward[successor][state] = value
        forward.append({successor: discount * value for successor, value in row.items()})
        rewards.append(reward)
    start = dict(problem.start)
    return forward, backward, rewards, [lifted(start.get(s, Fraction(0))) for s in range(len(rewards))]


def cluster_means(problem, visits, values, zero):
    masses = [reduce(add, (visits[s] for s in members)) for members in problem.aggregation]
    return [
        zero if mass == zero else reduce(add, (visits[s] * values[s] for s in members)) / mass
        for members, mass in zip(problem.aggregation, masses)
    ]


class Storm:
    """Storm has no parametric visit counts, so they are the total reward of the transposed chain."""

    def __init__(self, problem, solver):
        from stormpy import numbers
        from stormpy.numbers.developer import cln

        self.problem, self.solver, self.cln = problem, solver, cln
        self.variables = {name: numbers.Variable(name) for name in problem.used_parameters}
        parameters = {name: cln.Polynomial(variable) for name, variable in self.variables.items()}
        self.forward, self.backward, self.rewards, self.start = chain(problem, parameters, self.number)

    def number(self, fraction):
        return self.cln.Polynomial(self.cln.Rational(str(fraction)))

    def function(self, polynomial):
        return self.cln.FactorizedRationalFunction(self.cln.create_factorized_polynomial(polynomial))

    def total_reward(self, rows, rewards):
        """Work that solves x = rewards + rows·x."""
        import stormpy
        from stormpy import datastructures, environments, models

        kind, end, one = stormpy.RationalFunction, len(rows), self.function(self.number(1))
        builder = datastructures.SparseMatrixBuilder[kind](end + 1, end + 1, force_dimensions=False)
        for i, row in enumerate([*rows, {}]):
            for j, entry in sorted(row.items()):
                builder.add_next_value(i, j, self.function(entry))
            # The end is worth 0, so its chance is never used.
            builder.add_next_value(i, end, one)
        labels = models.StateLabeling(end + 1)
        for label, state in (("init", 0), ("end", end)):
            labels.add_label(label)
            labels.add_label_to_state(label, state)
        earned = {"": models.SparseRewardModel[kind]([*map(self.function, [*rewards, self.number(0)])])}
        model = models.SparseDtmc[kind](models.SparseModelComponents[kind](builder.build(), labels, earned))
        (query,) = stormpy.parse_properties('R=? [F "end"]')
        environment = environments.default(model)
        environment.solver().set_linear_equation_solver_type(
            getattr(environments.EquationSolverType, self.solver)
        )

        def work():
            result = stormpy.model_checking(model, query, environment=environment)
            return [result.get_value(state) for state in range(end)]

        return work

    def prepare_values(self):
        return self.total_reward(self.forward, self.rewards)

    def prepare_theta(self):
        values, visits = self.prepare_values(), self.total_reward(self.backward, self.start)
        return lambda: cluster_means(self.problem, visits(), values(), self.function(self.number(0)))

    def at(self, functions, point):
        where = {self.variables[name]: self.cln.Rational(str(value)) for name, value in point.items()}
        return [Fraction(str(function.evaluate(where))) for function in functions]


class DomainMatrix:
    """Fraction-free elimination over polynomials, on FLINT's integers."""

    def __init__(self, problem, td=None):
        import sympy

        self.problem, self.td, self.ring = problem, td, sympy.QQ[problem.parameters]
        parameters = dict(zip(problem.ranges, self.ring.gens))
        self.forward, self.backward, self.rewards, self.start = chain(problem, parameters, self.number)

    def number(self, fraction):
        return self.ring(self.ring.domain(fraction.numerator, fraction.denominator))

    def matrix(self, rows, width):
        from sympy.polys.matrices import DomainMatrix

        entries = {i: kept for i, row in enumerate(rows) if (kept := {j: x for j, x in row.items() if x})}
        return DomainMatrix(entries, (len(rows), width), self.ring)

    def prepare_theta(self):
        problem, size, one = self.problem, len(self.rewards), self.ring.one
        identity = self.matrix([{i: one} for i in range(size)], size)
        forward, backward = self.matrix(self.forward, size), self.matrix(self.backward, size)
        rewards, start = (self.matrix([{0: x} for x in column], 1) for column in (self.rewards, self.start))
        features = self.matrix([{j: one for j, _ in x} for x in problem.features], problem.weight_count)

        def work():
            visits = (identity - backward).solve_den(start)[0].to_list_flat()
            weighted = features.transpose() * self.matrix([{i: x} for i, x in enumerate(visits)], size)
            if self.td is None:
                tops, bottom = (identity - forward).solve_den(rewards)
                left, right = weighted * features, weighted * tops
                pairs = [(right[k, 0].element, left[k, k].element * bottom) for k in range(left.shape[0])]
            else:
                errors = ((identity - forward) * features).hstack(rewards)
                system = weighted * (identity - forward * self.number(self.td)).solve_den(errors)[0]
                tops, bottom = system[:, :-1].solve_den(system[:, -1])
                pairs = [(top, bottom) for top in tops.to_list_flat()]
            return [top.cancel(bottom) if bottom else (top, one) for top, bottom in pairs]

        return work

    def at(self, functions, point):
        where = [self.ring.domain(x.numerator, x.denominator) for x in map(point.get, self.problem.ranges)]
        return [Fraction(str(top(*where) / bottom(*where))) for top, bottom in functions]
