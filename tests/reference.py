"""A brute-force reference in fractions, for problems without parameters. It shares no code with the engine.

It works on dense matrices, tries every policy, and decides inequalities by Fourier–Motzkin elimination.
"""

from fractions import Fraction as F
from itertools import product


def dense(sparse, width):
    return [dict(sparse).get(index, F(0)) for index in range(width)]


def times(a, b):
    return [[dot(row, column) for column in zip(*b)] for row in a]


def dot(a, b):
    return sum((x * y for x, y in zip(a, b)), F(0))


def transposed(a):
    return [[*column] for column in zip(*a)]


def identity_minus(factor, a):
    return [[(i == j) - factor * x for j, x in enumerate(row)] for i, row in enumerate(a)]


def any_solution(a, b):
    """A solution of a·x = b, or None, and the rank of a."""
    rows, pivots = [[*row, x] for row, x in zip(a, b)], []
    for column in range(len(a[0])):
        done = len(pivots)
        chosen = next((i for i in range(done, len(rows)) if rows[i][column]), None)
        if chosen is not None:
            rows[done], rows[chosen] = rows[chosen], rows[done]
            top = [x / rows[done][column] for x in rows[done]]
            rows = [
                top if i == done else [x - r[column] * y for x, y in zip(r, top)] for i, r in enumerate(rows)
            ]
            pivots.append(column)
    if any(row[-1] for row in rows[len(pivots) :]):
        return None, len(pivots)
    values = {column: row[-1] for column, row in zip(pivots, rows)}
    return [values.get(column, F(0)) for column in range(len(a[0]))], len(pivots)


def least_norm(a, b):
    """The solution in the row space of a, or None, and whether it is the only one."""
    y, rank = any_solution(times(a, transposed(a)), b)
    return None if y is None else [dot(column, y) for column in zip(*a)], rank == len(a[0])


def feasible(constraints):
    """Whether some x has row·(x, 1) > 0 for the strict rows and ≥ 0 for the others."""
    while constraints and len(next(iter(constraints))[0]) > 1:
        scaled = {(tuple(x / (abs(row[0]) or 1) for x in row), strict) for row, strict in constraints}
        ups, downs = ([c for c in scaled if c[0][0] == side] for side in (1, -1))
        constraints = {(row[1:], strict) for row, strict in scaled if not row[0]}
        constraints |= {(tuple(x + y for x, y in zip(a, b))[1:], s or t) for a, s in ups for b, t in downs}
    return all(row[0] > 0 if strict else row[0] >= 0 for row, strict in constraints)


class Reference:
    def __init__(self, problem, td=None, critic="v", epsilon=0):
        self.problem, self.critic, self.epsilon = problem, critic, F(epsilon)
        self.td = F(1 if td is None else td)
        self.size, self.discount = len(problem.states), problem.discount
        self.pairs = [(s, a) for s, actions in enumerate(problem.actions) for a in range(len(actions))]
        self.to = {(s, a): dense(problem.actions[s][a].to, self.size) for s, a in self.pairs}
        self.reward = {(s, a): problem.actions[s][a].reward for s, a in self.pairs}
        self.start = dense(problem.start, self.size)
        self.fixed = None if isinstance(problem.weighting, str) else dense(problem.weighting, self.size)
        self.x = [dense(vector, problem.weight_count) for vector in problem.features]
        self.phi = {
            (s, a): dense(problem.action_features[s][a], problem.action_weight_count) for s, a in self.pairs
        }

    def explored(self, policy):
        return [[(1 - self.epsilon) * p + self.epsilon / len(row) for p in row] for row in policy]

    def policy_of(self, table):
        return [[F(a == chosen) for a in range(len(row))] for row, chosen in zip(self.problem.actions, table)]

    def chain(self, policy):
        own = [[(pair, policy[s][pair[1]]) for pair in self.pairs if pair[0] == s] for s in range(self.size)]
        moves = [[sum(p * self.to[pair][t] for pair, p in row) for t in range(self.size)] for row in own]
        return moves, [sum(p * self.reward[pair] for pair, p in row) for row in own]

    def long_run(self, moves, start):
        """The Cesàro limit x, which is the x in x(I − P) = 0 and x + y(I − P) = start."""
        n, flow = self.size, transposed(identity_minus(1, moves))
        rows = [row + [F(0)] * n for row in flow] + [
            [F(i == j) for j in range(n)] + flow[i] for i in range(n)
        ]
        return any_solution(rows, [F(0)] * n + start)[0][:n]

    def values(self, policy):
        moves, rewards = self.chain(policy)
        units = identity_minus(0, moves)
        endless = [self.discount == 1 and any(self.long_run(moves, unit)) for unit in units]
        moves = [[F(0)] * self.size if lost else row for row, lost in zip(moves, endless)]
        values, _ = any_solution(identity_minus(self.discount, moves), rewards)
        return [None if lost else value for value, lost in zip(values, endless)]

    def expected_return(self, policy):
        values = self.values(policy)
        if any(
            value is None and (self.start[s] or (self.fixed and self.fixed[s]))
            for s, value in enumerate(values)
        ):
            return None
        return dot(self.start, [value or 0 for value in values])

    def weighting(self, policy):
        moves, _ = self.chain(policy)
        decay = self.discount if self.problem.weighting == "discounted" else 1
        mass = self.fixed or (self.long_run(moves, self.start) if decay == 1 else [])
        if not any(mass):
            reached = [bool(p) for p in self.start]
            for _ in moves:
                reached = [
                    reached[t] or any(r and row[t] for r, row in zip(reached, moves))
                    for t in range(self.size)
                ]
            moves = [row if r else [F(0)] * self.size for r, row in zip(reached, moves)]
            mass, _ = any_solution(transposed(identity_minus(decay, moves)), self.start)
        return [m / sum(mass) for m in mass]

    def samples(self, policy):
        """The chain that the critic sees, on states or on pairs: moves, rewards, features and weights."""
        weighting = self.weighting(policy)
        if self.critic == "v":
            return *self.chain(policy), self.x, weighting
        moves = [[self.to[pair][t] * policy[t][b] for t, b in self.pairs] for pair in self.pairs]
        mass = [weighting[s] * policy[s][a] for s, a in self.pairs]
        return moves, [*self.reward.values()], [*self.phi.values()], mass

    def fit(self, policy):
        """The outcome, θ* and whether it is unique: XᵀD(I − γλP)⁻¹((I − γP)Xθ − r) = 0."""
        if self.expected_return(policy) is None:
            return "improper", None, False
        moves, rewards, features, mass = self.samples(policy)
        seen = [bool(m) for m in mass]
        for _ in moves:
            seen = [seen[t] or any(r and row[t] for r, row in zip(seen, moves)) for t in range(len(moves))]
        moves = [row if r else [F(0)] * len(row) for r, row in zip(seen, moves)]
        back = transposed(identity_minus(self.discount * self.td, moves))
        traces = [any_solution(back, [m * x for m, x in zip(mass, column)])[0] for column in zip(*features)]
        matrix = times(traces, times(identity_minus(self.discount, moves), features))
        theta, unique = least_norm(matrix, [dot(trace, rewards) for trace in traces])
        return "no-fit" if theta is None else "fit", theta, unique and theta is not None

    def estimate(self, state, action):
        """As coefficients of (θ, 1)."""
        if self.critic == "q":
            return [*self.phi[state, action], F(0)]
        return [
            *(self.discount * x for x in times([self.to[state, action]], self.x)[0]),
            self.reward[state, action],
        ]

    def greedy(self, theta):
        """For each state, all the actions that tie for the best."""
        rows = enumerate(self.problem.actions)
        scores = [[dot(self.estimate(s, a), [*theta, 1]) for a in range(len(row))] for s, row in rows]
        return [[a for a, score in enumerate(row) if score == max(row)] for row in scores]

    def table(self, theta):
        return tuple(best[0] for best in self.greedy(theta))

    def cell(self, table):
        return {
            (tuple(x - y for x, y in zip(self.estimate(s, table[s]), self.estimate(s, b))), b < table[s])
            for s, b in self.pairs
        }

    def representable(self):
        tables = product(*(range(len(row)) for row in self.problem.actions))
        return [table for table in tables if feasible(self.cell(table))]

    def api(self):
        """Each representable policy's fit, the attractors as sets of policies, and the pathologies."""
        fits = {table: self.fit(self.explored(self.policy_of(table))) for table in self.representable()}
        following = {table: theta and self.table(theta) for table, (_, theta, _) in fits.items()}
        loops = set()
        for table in fits:
            run = [table]
            for _ in range(2 * len(fits)):
                run.append(following.get(run[-1]))
            if run[-1]:
                loops.add(frozenset(run[len(fits) :]))
        returns = {table: self.expected_return(self.policy_of(table)) for table in fits}
        known = [value for value in returns.values() if value is not None]
        held = [returns[table] for loop in loops for table in loop]
        found = {
            "oscillation": any(len(loop) > 1 for loop in loops),
            "multiple-fixed-points": sum(len(loop) == 1 for loop in loops) > 1,
            "suboptimal": any(value is not None and value < max(known) for value in held),
            "worst-case": all(following.values()) and len(set(known)) > 1 and set(held) == {min(known)},
        }
        return fits, loops, {name for name, holds in found.items() if holds}

    def backup(self, table):
        """AVI on a policy's cell, as the rows of a matrix that multiplies (θ, 1)."""
        *_, features, mass = self.samples(self.explored(self.policy_of(table)))
        if self.critic == "v":
            targets = [self.estimate(s, table[s]) for s in range(self.size)]
        else:
            ahead = [self.phi[s, table[s]] for s in range(self.size)]
            targets = [
                [*(self.discount * x for x in times([self.to[p]], ahead)[0]), self.reward[p]]
                for p in self.pairs
            ]
        weighted = [[m * x for m, x in zip(mass, column)] for column in zip(*features)]
        gram = times(weighted, features)
        return transposed([least_norm(gram, column)[0] for column in zip(*times(weighted, targets))])

    def avi_step(self, theta):
        return [dot(row, [*theta, 1]) for row in self.backup(self.table(theta))]

    def avi_fixed_set(self, table):
        """The constraints on the θ of a cell that AVI leaves unchanged."""
        gaps = [[x - (i == j) for j, x in enumerate(row)] for i, row in enumerate(self.backup(table))]
        return self.cell(table) | {(tuple(side * x for x in row), False) for row in gaps for side in (1, -1)}
