"""The critic's response by linear algebra on balls, for problems whose closed form is too large.

The K pairs of state and action are laid end to end. Π (S × K) averages them under the policy, P (K × S)
holds their moves, and L = ∂ log π is the score. Each solve is made twice, the second time for the error of
the first: the radii then grow with the advantages, and not with the values.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations
from math import prod

from flint import arb, arb_mat, fmpq, fmpq_mat

from greedify_core.errors import LimitError
from greedify_symbolic.gibbs.bounds import gap_bounds
from greedify_symbolic.gibbs.cell_policy import CellPolicy, Factors
from greedify_symbolic.gibbs.family import MAX_ENTRIES, Family, dense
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
from greedify_symbolic.gibbs.projection import Masses, Projection, Samples
from greedify_symbolic.gibbs.response import Slopes
from greedify_symbolic.gibbs.slabs import Slabs
from greedify_symbolic.graphs import components
from greedify_symbolic.scalars import ONE, ZERO, Vector, plain, rational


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
        groups = {frozenset(group): number for number, group in enumerate(family.groups)}
        self.factors: list[Factors] = [
            ((groups[key], j),) if (key := frozenset(family.slots[state])) in groups else ()
            for (state, _), j in zip(pairs, slots)
        ]
        """For each pair, its probability if that varies. If not, it is the pair's entry of `shares`."""
        self.shares = [
            1 / arb(1 if own else len(family.slots[s])) for (s, _), own in zip(pairs, self.factors)
        ]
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
        weights = None if shared is None else self._weights(shared, beta)
        if shared is None or weights is None:
            return shared
        return meet(shared, box_of((self.to_sides * column([*weights.entries(), 1]) * beta).entries()))

    def _cell(self, point: Sequence[arb]) -> tuple[Box, arb]:
        return self.slabs.around(box_of(point[:-1]), Interval.of(point[-1])), point[-1]

    def weights(self, point: Sequence[arb]) -> list[arb] | None:
        weights = self._weights(*self._cell(point))
        return None if weights is None else weights.entries()

    def _weights(self, cell: Box, beta: arb) -> arb_mat | None:
        try:
            weights = BallEvaluation(self, cell, beta).fit.weights
        except ZeroDivisionError:
            return None
        return weights if all_finite(weights) else None

    def slopes(self, point: Sequence[arb]) -> Slopes | None:
        try:
            evaluation = BallEvaluation(self, *self._cell(point))
            slopes = Slopes(
                self.to_gaps * evaluation.fit.weights + self.offsets, self.to_gaps * evaluation.slopes()
            )
        except ZeroDivisionError:
            return None
        return slopes if all_finite(*slopes) else None


class BallEvaluation:
    """Of all the policies in a cell. A matrix that may be singular raises `ZeroDivisionError`."""

    def __init__(self, constants: DirectResponse, cell: Box, beta: arb) -> None:
        self.constants = c = constants
        self.model, self.method = c.family.model, c.family.method
        self.chances = CellPolicy(c.family, cell, Interval.of(beta))
        self.policy = [self.chances[own[0]].ball if own else share for own, share in zip(c.factors, c.shares)]
        heaviest = sorted(range(len(c.pairs)), key=lambda k: self.policy[k].mid())
        likeliest = {c.owner[k]: k for k in heaviest}
        self.likeliest = [likeliest[state] for state in range(len(c.states))]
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
        c = self.constants
        factors = [tuple(own for k in pairs for own in c.factors[k]) for pairs in samples]
        parts = [
            prod((c.shares[k] for k in pairs), start=self._mass[0][c.owner[pairs[0]]]) for pairs in samples
        ]
        sizes = [
            prod((self.chances[own].hi for own in row), start=part).mid() for row, part in zip(factors, parts)
        ]
        return Masses(
            sizes, lambda i, j: parts[i] / parts[j].mid() * self.chances.quotient(factors[i], factors[j])
        )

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
