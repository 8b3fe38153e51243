"""Write a certificate, by running the checker's own mathematics and finding each thing that it asks for.

Nothing here needs to be trusted: a fault can only make a certificate that is rejected.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from fractions import Fraction
from typing import Any

from flint import fmpq_poly

from greedify_core.claim import Claim
from greedify_core.errors import GreedifyError, LimitError
from greedify_core.limits import MAX_EXPANDED_TERMS
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_core.ranges import Range
from greedify_core.signs import ZERO
from greedify_properties.checker import FORMAT, VERSION, as_value, is_allowed, options_of
from greedify_properties.checker.case import Session
from greedify_properties.checker.results import Obligation, claimed, findings
from greedify_properties.claims import Decision
from greedify_properties.prover.advice import ProvingCase
from greedify_properties.prover.covering import Covering, Leaf, normalised
from greedify_properties.prover.writing import GrowingTables, Translator
from greedify_symbolic import budget, effort, feasibility
from greedify_symbolic.algebraic import Real
from greedify_symbolic.spaces import space_of
from greedify_symbolic.spaces.box import MAX_PIECES
from greedify_symbolic.spaces.line import Interval, Line

_TOO_MANY = "it depends on several parameters; state it as a claim, or use --at"
_MOST_PATCHES, _MOST_TERMS = 250, 600
_MOST_REGIONS, _MOST_REGION_TERMS = 100, 60
_MOST_EFFORT = 5.0
"""These bound the findings over several parameters, on which no verdict depends."""


def certificate(
    problem: Problem,
    method: Method,
    at: Mapping[str, Fraction],
    decisions: Sequence[Decision],
    skipped: Mapping[str, str],
) -> dict[str, Any]:
    """`at` is already fixed in the problem.

    `skipped` gives the reason for each finding to leave out. Under `boundaries`, it limits the closed
    forms of several parameters to their generic piece.
    """
    prover = Prover(problem)
    # The checker reads in this order too, so that each lemma comes before its reuse.
    found = {
        name: {"skipped": skipped[name]}
        if name in skipped
        else prover.finding(name, obligation, with_boundaries="boundaries" not in skipped)
        for name, obligation in findings(problem, method).items()
    }
    claims = [prover.claim(claim, decision, method) for claim, decision in zip(problem.claims, decisions)]
    heading = {"format": FORMAT, "version": VERSION, "options": options_of(method, at)}
    return heading | {"claims": claims, "findings": found} | prover.tables.to_dict()


def is_false_at(problem: Problem, claim: Claim, method: Method, witness: Mapping[str, Real]) -> bool:
    try:
        Prover(problem).refutation(claimed(problem, claim, method), witness)
    except _Disagreement:
        return False
    return True


class _Disagreement(GreedifyError):
    """The checker's mathematics contradicts the engine's."""


class Prover:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.tables = problem, GrowingTables(problem)
        self.session = Session(problem, self.tables)

    def finding(self, name: str, obligation: Obligation, with_boundaries: bool) -> dict[str, Any]:
        if len(obligation.parameters) <= 1:
            return self.attempt(self.sweep, obligation)
        if name == "attractors" or (name == "greedy" and not with_boundaries):
            return {"skipped": _TOO_MANY}

        def briefly(most_patches: int | None, most_terms: int) -> dict[str, Any]:
            # A step by z3 would leave the whole certificate undecided, so less is stated instead.
            with feasibility.without_solver(), budget.limited(budget.BRIEF), effort.limited(_MOST_EFFORT):
                return self.attempt(self.sweep, obligation, most_patches, most_terms)

        if name == "greedy":
            proof = briefly(_MOST_REGIONS, _MOST_REGION_TERMS)
            return proof if "pieces" in proof else {"skipped": _TOO_MANY}
        proof = briefly(_MOST_PATCHES, _MOST_TERMS) if with_boundaries else {}
        return proof if "pieces" in proof else briefly(None, _MOST_TERMS)

    def claim(self, claim: Claim, decision: Decision, method: Method) -> dict[str, Any]:
        obligation = claimed(self.problem, claim, method)
        proof: dict[str, Any]
        if decision.verdict == "undecided":
            proof = {"skipped": decision.reason}
        elif decision.verdict == "refuted":
            proof = self.attempt(self.refutation, obligation, decision.witness)
        else:
            proof = self.attempt(self.sweep, obligation)
            _require_agreement(all(piece["result"] for piece in proof.get("pieces", ())))
        verdict = "undecided" if "skipped" in proof else decision.verdict
        return {"claim": str(claim), "verdict": verdict, "proof": proof}

    def attempt(self, prove: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
        """A proof that is given up leaves nothing behind."""
        lemmas = {key: list(results) for key, results in self.session.lemmas.items()}
        tables = {name: copy(table) for name, table in vars(self.tables).items()}
        try:
            return prove(*arguments)
        except LimitError as error:
            self.session = Session(self.problem, self.tables, lemmas)
            vars(self.tables).update(tables)
            return {"skipped": str(error)}

    def cases(
        self, obligation: Obligation, most_terms: int = MAX_EXPANDED_TERMS
    ) -> Iterator[tuple[Any, ProvingCase, Any]]:
        """Each piece of the parameters' ranges, with the steps and the result there."""
        names = list(obligation.parameters)
        space = space_of({name: self.problem.ranges[name] for name in names})
        translator = Translator(self.tables, names, most_terms)
        latest: dict[int, int] = {}

        def work() -> tuple[ProvingCase, Any]:
            case = ProvingCase(self.session, space, translator, latest)
            if len(names) > 1:
                equal = {name: as_value(translator.from_flint(space.parameter(name))) for name in names}
                equal = {name: value for name, value in equal.items() if value != case.parameter(name)}
                _require_agreement(all(case.holds(case.parameter(n) - x, ZERO) for n, x in equal.items()))
                case.values = equal
            return case, obligation.result(case)

        return ((piece, case, result) for piece, (case, result) in space.sweep(work))

    def sweep(
        self,
        obligation: Obligation,
        most_patches: int | None = MAX_PIECES,
        most_terms: int = MAX_EXPANDED_TERMS,
    ) -> dict[str, Any]:
        """If `most_patches` is None, the proof holds only the generic piece."""
        pieces: list[dict[str, Any]] = []
        leaves: list[Leaf] = []
        where: dict[str, Any]
        for piece, case, result in self.cases(obligation, most_terms):
            if len(obligation.parameters) == 1:
                where = {"where": self._interval(piece, case)}
            else:
                path = [normalised(case.translator.from_flint(p), signs) for p, signs in piece.constraints]
                leaves.append(Leaf(len(leaves), path, case.learnt, []))
                where = {"where": leaves[-1].where, "values": self._values(case)}
            pieces.append(where | {"result": result, "steps": case.written})
            if most_patches is None:
                break
            if len(leaves) > most_patches:
                raise LimitError(f"the parameters split into more than {most_patches} cases; use --at")
        if not leaves:
            return {"pieces": pieces}
        covering = Covering(case.translator, is_whole=most_patches is not None)
        return {"pieces": pieces, "cover": covering.steps(leaves, 0, [], {})}

    def refutation(self, obligation: Obligation, witness: Mapping[str, Real]) -> dict[str, Any]:
        point, name = feasibility.Point.of(list(witness.values())), self.tables.names[-1]
        space, translator, t = Line({name: Range()}), Translator(self.tables, [name]), fmpq_poly([0, 1])
        root = point.root
        vanishing, lo, hi = (fmpq_poly(root.polynomial), root.lo, root.hi) if root else (t, -1, 1)

        def work() -> ProvingCase | None:
            if not (space.is_zero(vanishing) and space.holds((t - lo) * (hi - t), ">")):
                return None
            case = ProvingCase(self.session, space, translator, {})
            case.values = {
                key: as_value(translator.from_flint(x)) for key, x in zip(witness, point.coordinates)
            }
            _require_agreement(is_allowed(case) and obligation.result(case) is False)
            return case

        piece, case = next((piece, case) for piece, case in space.sweep(work) if case)
        return {"witness": self._values(case), "where": self._interval(piece, case), "steps": case.written}

    def _values(self, case: ProvingCase) -> dict[str, str]:
        return {name: self.tables.text(value) for name, value in case.values.items()}

    def _interval(self, piece: Interval, case: ProvingCase) -> dict[str, Any]:
        for polynomial in case.learnt:
            self.tables.isolate(polynomial)
        lo, hi = (self.tables.end(end, self.tables.numbers[piece.name]) for end in (piece.lo, piece.hi))
        return {"lo": lo, "hi": hi, "lo_closed": piece.lo_closed, "hi_closed": piece.hi_closed}


def _require_agreement(agrees: bool) -> None:
    if not agrees:
        raise _Disagreement(
            "the certificate's mathematics contradicts a verdict; please report this as a fault"
        )
