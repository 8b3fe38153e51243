"""The critic's response by linear algebra on balls, for problems whose closed form is too large.

The K pairs of state and action are laid end to end. Π (S × K) averages them under the policy, P (K × S)
holds their moves, and L = ∂ log π is the score. Each solve is made twice, the second time for the error of
the first: the radii then grow with the advantages, and not with the values.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from math import prod
from typing import NamedTuple, TypeAlias

from flint import arb, arb_mat, fmpq, fmpq_mat

from greedify_core.errors import LimitError
from greedify_symbolic.gibbs.bounds import gap_bounds
from greedify_symbolic.gibbs.family import MAX_ENTRIES, Family, dense, in_basis
from greedify_symbolic.gibbs.intervals import (
    Box,
    Interval,
    all_finite,
    box_of,
    column,
    identity,
    matrix,
    meet,
    rows_of,
    scaled,
)
from greedify_symbolic.gibbs.response import Slopes
from greedify_symbolic.gibbs.slabs import Slabs
from greedify_symbolic.graphs import components
from greedify_symbolic.scalars import ONE, ZERO, Vector, plain, rational

Factors: TypeAlias = tuple[int, ...]


class Masses(NamedTuple):
    sizes: Sequence[arb]
    """Rough, and exact numbers so that they can be sorted."""
    relative: Callable[[int, int], arb]
    """The first sample's mass, over a positive number that depends on the second sample alone."""


class Samples:
    """The rows of a weighted fit. The fit of least norm lies in their span."""

    def __init__(self, features: fmpq_mat) -> None:
        self.exact, self.features = features, arb_mat(features)
        reduced, rank = features.rref()
        self.span = matrix(reduced.tolist()[:rank], features.ncols()).transpose()

    def tests(self, mass: Masses) -> arb_mat:
        """Rows with the span of featuresᵀ·diag(mass), each on the scale of its heaviest sample.

        A mass of 1e-300 may still decide a direction that the heavy samples leave open.
        """
        count = len(mass.sizes)
        basis, rows = in_basis(self.exact, sorted(range(count), key=mass.sizes.__getitem__, reverse=True))
        tests = arb_mat(len(basis), count)
        for j, heaviest in enumerate(basis):
            involved = [i for i, row in enumerate(rows) if row[j]]
            for i in involved:
                tests[j, i] = mass.relative(i, heaviest) * rows[i][j] if len(involved) > 1 else 1
        return tests


class Projection:
    """The w in the samples' span whose weighted errors are orthogonal to the features. Errors are affine."""

    def __init__(
        self, samples: Samples, mass: Masses, design: arb_mat, errors: Callable[[arb_mat], arb_mat]
    ) -> None:
        self._tests, self._span, self._errors = samples.tests(mass), samples.span, errors
        self._system = self._tests * design * samples.span
        rough = self._tests * errors(arb_mat(samples.span.nrows(), 1))
        first = samples.span * self._system.mid().solve(-rough.mid(), algorithm="approx").mid()
        self.weights = first - self._solved(errors(first))

    def _solved(self, by_sample: arb_mat) -> arb_mat:
        return self._span * self._system.solve(self._tests * by_sample, algorithm="precond")

    def slopes(self, of_log_mass: arb_mat, of_targets: arb_mat) -> arb_mat:
        return self._solved(of_targets - scaled(self._errors(self.weights).entries(), of_log_mass))


class DirectResponse:
    """It holds what does not depend on the policy, as balls of the current precision."""

    def __init__(self, family: Family) -> None:
        self.family, model, method = family, family.model, family.method
        self.states = family.uniform.relevant
        self.place = place = {state: index for index, state in enumerate(self.states)}
        self.pairs = pairs = [(s, a) for s in self.states for a in range(len(model.moves[s]))]
        if len(pairs) * (len(self.states) + len(family.gaps)) > MAX_ENTRIES:
            raise LimitError(
                f"without a closed form, {len(pairs):,} actions in {len(self.states):,} states are past the "
                "limit for certified fixed points; iterate with trace --algorithm opi"
            )
        self.owner = [place[state] for state, _ in pairs]
        self.td = rational(method.td) if method.td is not None else ONE
        self.rewards = column([model.moves[s][a].reward for s, a in pairs])
        self.own = self._by_state([{state: ONE} for state, _ in pairs])
        self.moves = self._by_state([model.moves[s][a].to for s, a in pairs])

        logits, size = family.logits, len(family.logits.gaps)
        self.slabs = Slabs(size, logits.others)
        slots = [family.slots[state][action] for state, action in pairs]
        numbers = {
            (frozenset(group), j): n for n, (group, j) in enumerate((g, j) for g in family.groups for j in g)
        }
        self.chance_of: list[int | fmpq] = [
            numbers.get((frozenset(family.slots[state]), j), fmpq(1, len(family.slots[state])))
            for (state, _), j in zip(pairs, slots)
        ]
        """For each pair, the number of its probability among those that vary, or else its constant value."""
        self.preferences = matrix(
            [[0] * (size + 1) if j is None else logits.rows[j] for j in slots], size + 1
        )
        vectors, width = [family.gaps[j].vector for j in logits.gaps], family.actor.width
        self.to_gaps = arb_mat(dense(vectors, width))
        self.offsets = column([plain(vector.get(width, ZERO)) for vector in vectors])
        vectors = [family.gaps[j].vector for j in logits.sides]
        self.to_sides = arb_mat(dense(vectors, width + 1))

        self.weighted = [k for k, (state, _) in enumerate(pairs) if state in family.uniform.mass]
        rows = [model.action_features[s][a] if method.values == "q" else model.features[s] for s, a in pairs]
        count = model.weight_count(method.values)
        self.features = arb_mat(dense(rows, count))
        self.value_samples = Samples(dense([rows[k] for k in self.weighted], count))
        off_policy = method.bootstraps and model.fixed_weights is not None
        if off_policy and dense(rows, count).rank() > self.value_samples.span.ncols():
            raise LimitError(
                "TD bootstraps from weights that no weighted state fits. That needs a closed form, which is "
                "too large here; give every state some weight"
            )

    def _by_state(self, vectors: Sequence[Vector]) -> fmpq_mat:
        return dense([{self.place[s]: x for s, x in vector.items()} for vector in vectors], len(self.states))

    @cached_property
    def comparisons(self) -> tuple[list[int], list[int], Samples]:
        """The first and second of each two pairs that share a weighted state, and their gap."""
        number, actor = {pair: k for k, pair in enumerate(self.pairs)}, self.family.actor
        twos = [
            (state, a, b)
            for state in self.family.uniform.mass
            for a, b in combinations(range(len(self.family.slots[state])), 2)
        ]
        samples = Samples(dense([actor.advantage(*two) for two in twos], actor.width))
        return [number[s, a] for s, a, _ in twos], [number[s, b] for s, _, b in twos], samples

    @cached_property
    def start(self) -> arb_mat:
        return arb_mat(self._by_state([self.family.model.start]).transpose())

    @cached_property
    def classes(self) -> list[list[int]]:
        """The closed classes of a process that runs for ever."""
        uniform = self.family.uniform
        return [[self.place[state] for state in part] for part in components(uniform.moves, uniform.mass)]

    @cached_property
    def _bounds(self) -> Box:
        return gap_bounds(self.family)

    def narrow(self, cell: Box, beta: arb) -> Box | None:
        shared = meet(cell, (bound.times(beta) for bound in self._bounds))
        weights = shared and self._weights(shared)
        if shared is None or weights is None:
            return shared
        return meet(shared, box_of((self.to_sides * column([*weights.entries(), 1]) * beta).entries()))

    def _cell(self, point: Sequence[arb]) -> Box:
        return self.slabs.around(box_of(point[:-1]), Interval.of(point[-1]))

    def weights(self, point: Sequence[arb]) -> list[arb] | None:
        weights = self._weights(self._cell(point))
        return None if weights is None else weights.entries()

    def _weights(self, box: Box) -> arb_mat | None:
        try:
            weights = BallEvaluation(self, box).fit.weights
        except ZeroDivisionError:
            return None
        return weights if all_finite(weights) else None

    def slopes(self, point: Sequence[arb]) -> Slopes | None:
        try:
            evaluation = BallEvaluation(self, self._cell(point))
            slopes = Slopes(
                self.to_gaps * evaluation.fit.weights + self.offsets, self.to_gaps * evaluation.slopes()
            )
        except ZeroDivisionError:
            return None
        return slopes if all_finite(*slopes) else None


class BallEvaluation:
    """Of all the policies in a cell. A matrix that may be singular raises `ZeroDivisionError`."""

    def __init__(self, constants: DirectResponse, box: Box) -> None:
        self.constants = c = constants
        self.model, self.method = c.family.model, c.family.method
        odds = {j: side.exp() for j, side in zip(c.family.logits.sides, box)}
        self.chances = [chance for group in c.family.groups for chance in _chances(group, odds)]
        self.policy = [self.chances[own].ball if isinstance(own, int) else arb(own) for own in c.chance_of]
        heaviest = sorted(range(len(c.pairs)), key=lambda k: self.policy[k].mid())
        likeliest = {c.owner[k]: k for k in heaviest}
        self.likeliest = [likeliest[state] for state in range(len(c.states))]
        self._quotients: dict[tuple[Factors, Factors], arb] = {}
        self.average = arb_mat(len(c.states), len(c.pairs))
        for k, (state, chance) in enumerate(zip(c.owner, self.policy)):
            self.average[state, k] = chance
        self.ahead = arb_mat(c.moves * self.model.discount)
        self.traces = self._resolvent(c.moves * (self.model.discount * c.td))

    def _resolvent(self, moves: fmpq_mat) -> arb_mat:
        """(I − Π·moves)⁻¹. Elimination down the dominant diagonal keeps the digits of tiny entries."""
        c, steps = self.constants, (self.constants.own - moves).tolist()
        usual = [steps[k] for k in self.likeliest]
        # Measured from the likeliest action, the probabilities' radii do not add up.
        changes = fmpq_mat(steps) - fmpq_mat([usual[state] for state in c.owner])
        system = (arb_mat(usual) + self.average * arb_mat(changes)).transpose()
        return system.solve(identity(system.nrows()), algorithm="lu").transpose()

    @cached_property
    def score(self) -> arb_mat:
        c = self.constants
        offsets = c.preferences - rows_of(c.preferences, map(self.likeliest.__getitem__, c.owner))
        return offsets - rows_of(self.average * offsets, c.owner)

    def _visits(self, moves: fmpq_mat, entries: arb_mat) -> tuple[list[arb], Callable[[], arb_mat]]:
        """The visits to each state, and how to get their derivatives."""
        resolvent = self._resolvent(moves).transpose()
        visits = (resolvent * entries).entries()
        flows = [visits[state] * chance for state, chance in zip(self.constants.owner, self.policy)]
        return visits, lambda: resolvent * (arb_mat(moves.transpose()) * scaled(flows, self.score))

    @cached_property
    def _mass(self) -> tuple[list[arb], Callable[[], arb_mat]]:
        """μ up to a common factor, and how to get its derivatives."""
        c, model = self.constants, self.model
        if model.fixed_weights is not None or model.weighs_start_only:
            mass = [arb(c.family.uniform.mass.get(state, ZERO)) for state in c.states]
            return mass, lambda: arb_mat(len(mass), c.preferences.ncols())
        if c.family.uniform.runs_for_ever:
            return self._cesaro_limit()
        return self._visits(
            c.moves * (model.discount if model.problem.weighting == "discounted" else 1), c.start
        )

    def _cesaro_limit(self) -> tuple[list[arb], Callable[[], arb_mat]]:
        """Each closed class shares the chance of entering it by the visits between returns to one state."""
        c = self.constants
        size, busy = len(c.states), self._busy_states()
        anchors = {max(part, key=busy.__getitem__) for part in c.classes}
        rows = c.moves.tolist()
        cut = fmpq_mat([[ZERO if s in anchors else x for s, x in enumerate(row)] for row in rows])
        tours, tour_slopes = self._visits(cut, column([int(s in anchors) for s in range(size)]))
        if len(c.classes) == 1:
            return tours, tour_slopes
        home = {state: part for part in c.classes for state in part}
        stopped = fmpq_mat([[ZERO] * size if state in home else row for state, row in zip(c.owner, rows)])
        entries, entry_slopes = self._visits(stopped, c.start)
        together = arb_mat([[int(t in home.get(s, [s])) for t in range(size)] for s in range(size)])
        entered, lengths = ((together * column(counts)).entries() for counts in (entries, tours))
        inverses = [1 / lengths[s] if s in home else arb(0) for s in range(size)]
        shares = [chance * inverse for chance, inverse in zip(entered, inverses)]

        def slopes() -> arb_mat:
            of_tours = tour_slopes()
            of_shares = scaled(inverses, together * entry_slopes() - scaled(shares, together * of_tours))
            return scaled(shares, of_tours) + scaled(tours, of_shares)

        return [tour * share for tour, share in zip(tours, shares)], slopes

    def _busy_states(self) -> list[arb]:
        """Rough visits. Tours from a state that is seldom visited would be long, and lose digits."""
        c = self.constants
        system = (self.average.mid() * arb_mat(c.own - c.moves * fmpq(999, 1000))).transpose()
        return [x.mid() for x in system.solve(column([1] * len(c.states)), algorithm="approx").entries()]

    def _masses(self, samples: Sequence[Sequence[int]]) -> Masses:
        """Each sample is some pairs of one state. Its mass is μ of that state times their probabilities."""
        c, sizes, parts, factors = self.constants, [], [], []
        for pairs in samples:
            owns = [c.chance_of[k] for k in pairs]
            factors.append(tuple(own for own in owns if isinstance(own, int)))
            parts.append(
                prod(
                    (own for own in owns if not isinstance(own, int)), start=self._mass[0][c.owner[pairs[0]]]
                )
            )
            sizes.append(prod((self.chances[own].hi for own in factors[-1]), start=parts[-1].mid()).mid())
        return Masses(sizes, lambda i, j: parts[i] / parts[j].mid() * self._quotient(factors[i], factors[j]))

    def _quotient(self, above: Factors, below: Factors) -> arb:
        """Of two products of probabilities. What they share cancels, however wide its range."""
        if (above, below) not in self._quotients:
            tops, bottoms = (
                [self.chances[n] for n in (Counter(a) - Counter(b)).elements()]
                for a, b in ((above, below), (below, above))
            )
            lo = prod((own.lo for own in tops), start=arb(1)) / prod(own.hi for own in bottoms)
            hi = prod((own.hi for own in tops), start=arb(1)) / prod(own.lo for own in bottoms)
            self._quotients[above, below] = lo.union(hi)
        return self._quotients[above, below]

    @cached_property
    def _log_mass_slopes(self) -> arb_mat:
        """∂ log(μπ) for each pair. It means nothing where μ is 0."""
        mass, slopes = self._mass
        return rows_of(scaled([1 / x for x in mass], slopes()), self.constants.owner) + self.score

    def _returns(self, weights: arb_mat) -> tuple[arb_mat, arb_mat]:
        """Each pair's λ-return, and what it counts for being taken less its state's rough mean of that."""
        c = self.constants
        gains = c.features * weights * (1 - c.td) + c.rewards * c.td
        rough = (self.traces * (self.average * gains)).mid()
        following = rough + self.traces * (
            self.average * (gains + self.ahead * rough * c.td - rows_of(rough, c.owner))
        )
        ahead = self.ahead * following
        return c.rewards + ahead, gains + ahead * c.td - rows_of(rough, c.owner)

    @cached_property
    def _bootstrap(self) -> arb_mat:
        """The derivative of the λ-returns by the weights."""
        c = self.constants
        return self.ahead * (self.traces * (self.average * c.features)) * (1 - c.td)

    @cached_property
    def _value_fit(self) -> Projection:
        c = self.constants
        design = c.features - self._bootstrap if self.method.bootstraps else c.features

        def errors(weights: arb_mat) -> arb_mat:
            return rows_of(c.features * weights - self._returns(weights)[0], c.weighted)

        return Projection(
            c.value_samples, self._masses([[k] for k in c.weighted]), rows_of(design, c.weighted), errors
        )

    @cached_property
    def _fitted_returns(self) -> tuple[arb_mat, arb_mat]:
        unused = arb_mat(self.constants.features.ncols(), 1)
        return self._returns(self._value_fit.weights if self.method.bootstraps else unused)

    @cached_property
    def fit(self) -> Projection:
        if self.method.critic != "advantage":
            return self._value_fit
        firsts, seconds, samples = self.constants.comparisons
        returns = self._fitted_returns[0]
        gains = rows_of(returns, firsts) - rows_of(returns, seconds)
        mass = self._masses([*zip(firsts, seconds)])
        return Projection(samples, mass, samples.features, lambda weights: samples.features * weights - gains)

    def slopes(self) -> arb_mat:
        """The derivatives of the critic's weights."""
        c, of_mass = self.constants, self._log_mass_slopes
        changes = scaled(self._fitted_returns[1].entries(), self.score)
        of_returns = self.ahead * (self.traces * (self.average * changes))
        if self.method.critic != "advantage" or self.method.bootstraps:
            of_values = self._value_fit.slopes(rows_of(of_mass, c.weighted), rows_of(of_returns, c.weighted))
            if self.method.critic != "advantage":
                return of_values
            of_returns += self._bootstrap * of_values
        firsts, seconds, _ = c.comparisons
        return self.fit.slopes(
            rows_of(of_mass, firsts) + rows_of(self.score, seconds),
            rows_of(of_returns, firsts) - rows_of(of_returns, seconds),
        )


def _chances(group: Mapping[int | None, int], odds: Mapping[int, Interval]) -> list[Interval]:
    """For each gap of a group. An action is likeliest when its odds are highest and all others' lowest."""
    ends = {j: Interval(arb(1), arb(1)) if j is None else odds[j] for j in group}
    chances = []
    for j, own in ends.items():
        least, most = (sum(group[k] * ends[k][side] for k in group if k != j) for side in (0, 1))
        lo = 1 / (group[j] + most / own.lo) if own.lo > 0 and most.is_finite() else arb(0)
        hi = 1 / (group[j] + least / own.hi) if own.hi.is_finite() else 1 / arb(group[j])
        chances.append(Interval(max(lo.lower(), arb(0)), hi.upper()))
    return chances
