"""The statements of Young & Sutton. ρ is the chance of going right in A, and θ is (A, BE, CD)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from greedify.audit import soft
from greedify.audit import young_sutton_facts as facts
from greedify.audit.bellman import bellman_optimality
from greedify.audit.deciding import Fact, Facts, Here, claimed, paying, published, sampled, throughout
from greedify.audit.entry import Entry, Finding, Paper, together
from greedify.audit.young_sutton_facts import with_any_weights
from greedify_core.problem import Problem

_NAMES = ("oscillating", "multiple", "worst-case")
OSCILLATING, MULTIPLE, WORST_CASE = EXAMPLES = tuple(map(published, _NAMES))


def _paying(name: str, parameters: dict[str, str], **rewards: str) -> Problem:
    by_pair = {(state, "go"): reward for state, reward in rewards.items()}
    return paying(WORST_CASE, by_pair, name=name, parameters={"rho": "[0, 1]", **parameters})


ANY_REWARDS = _paying("any rewards", dict.fromkeys("bcde", "real"), B="b", C="c", D="d", E="e")
SCALED = _paying("worst-case times k", {"k": "(0, inf)"}, B="k", C="-k", D="-k", E="3*k")


def _bare(problem: Problem) -> Problem:
    """For statements about deterministic policies, in which ρ plays no part."""
    return problem.at(rho=0)


def _on_each(problems: Iterable[Problem], required: Facts) -> Finding:
    return together(*(throughout(_bare(problem), required) for problem in problems))


def _for_any_weights(problems: Iterable[Problem], required: Facts) -> Finding:
    return _on_each(map(with_any_weights, problems), required)


def _when(rho: int, condition: str) -> dict[str, Any]:
    return {"holds": condition, "when": f"rho = {rho}"}


def _greedy(action: str, **condition: str) -> dict[str, Any]:
    return {"greedy": {"state": "A", "action": action, **condition}}


def _unvisited(here: Here) -> Iterator[Fact]:
    weighting = dict(zip(here.study.problem.states, here.study.evaluation().weighting))
    return (Fact(f"μ({state})", weighting[state]) for state in "CE")


_WITH_FIXED_POINTS = (MULTIPLE, WORST_CASE, ANY_REWARDS)

_SECTION_3 = (
    Entry(
        "returns",
        "Figure 1",
        "In each example right is optimal, with a value of 2 against left's 0.",
        lambda: together(
            *(claimed(p, {"holds": "J <= 2"}, _when(1, "J = 2"), _when(0, "J = 0")) for p in EXAMPLES)
        ),
    ),
    Entry(
        "unvisited-states",
        "Section 3",
        "Under π_l, C and E have no weight.",
        lambda: _on_each([OSCILLATING], _unvisited),
    ),
    Entry(
        "policy-independent-values",
        "Section 3",
        "The true values of B, C, D and E do not depend on the policy.",
        lambda: claimed(ANY_REWARDS, {"holds": "v[B] = b + d and v[C] = c + e and v[D] = d and v[E] = e"}),
    ),
    Entry(
        "equation-1",
        "Equation 1",
        "θ* = [ρv(C) + (1 − ρ)v(B), ρv(E) + (1 − ρ)v(B), ρv(C) + (1 − ρ)v(D)].",
        lambda: claimed(
            ANY_REWARDS,
            {"holds": "theta[0] = rho*v[C] + (1 - rho)*v[B]"},
            {"holds": "theta[1] = rho*v[E] + (1 - rho)*v[B]"},
            {"holds": "theta[2] = rho*v[C] + (1 - rho)*v[D]"},
        ),
    ),
    Entry(
        "oscillating-fits",
        "Section 3",
        "The fit to π_l is v̂(B) = v(B) = 0 and v̂(C) = v(D) = 1; the fit to π_r is v̂(B) = 3 and v̂(C) = 2.",
        lambda: claimed(
            OSCILLATING,
            _when(0, "theta[1] = v[B] = 0 and theta[2] = v[D] = 1"),
            _when(1, "theta[1] = 3 and theta[2] = 2"),
        ),
    ),
    Entry(
        "oscillating-theta",
        "Section 3",
        "θ* = [2ρ, 3ρ, 1 + ρ].",
        lambda: claimed(OSCILLATING, {"theta": ["2*rho", "3*rho", "1 + rho"]}),
    ),
    Entry(
        "oscillating-threshold",
        "Section 3",
        "Greedification gives π_l when ρ > 1/2, and π_r when ρ < 1/2.",
        lambda: claimed(OSCILLATING, _greedy("left", when="rho > 1/2"), _greedy("right", when="rho < 1/2")),
    ),
    Entry(
        "oscillating-fixed-points",
        "Figure 1a",
        "API has no fixed point, and oscillates.",
        lambda: claimed(OSCILLATING, {"fixed_points": 0}, {"pathology": "oscillation"}),
    ),
    Entry(
        "multiple-fits",
        "Section 3",
        "The fit to π_l is v̂(B) = 0 and v̂(C) = −1; the fit to π_r is v̂(B) = −1 and v̂(C) = 2.",
        lambda: claimed(
            MULTIPLE, _when(0, "theta[1] = 0 and theta[2] = -1"), _when(1, "theta[1] = -1 and theta[2] = 2")
        ),
    ),
    Entry(
        "multiple-theta",
        "Section 3",
        "θ* = [2ρ, −ρ, 3ρ − 1].",
        lambda: claimed(MULTIPLE, {"theta": ["2*rho", "-rho", "3*rho - 1"]}),
    ),
    Entry(
        "multiple-threshold",
        "Section 3",
        "Greedification gives π_l when ρ ≤ 1/4, and π_r otherwise.",
        lambda: claimed(MULTIPLE, _greedy("left", exactly_when="rho <= 1/4")),
    ),
    Entry(
        "multiple-fixed-points",
        "Figure 1b",
        "Both deterministic policies are fixed points of API.",
        lambda: claimed(MULTIPLE, {"fixed_points": 2}),
    ),
    Entry(
        "worst-case-theta",
        "Section 3",
        "θ* = [2ρ, 3ρ, 3ρ − 1].",
        lambda: claimed(WORST_CASE, {"theta": ["2*rho", "3*rho", "3*rho - 1"]}),
    ),
    Entry(
        "worst-case-threshold",
        "Section 3",
        "Greedification gives π_l from every policy.",
        lambda: claimed(WORST_CASE, _greedy("left", when="always")),
    ),
    Entry(
        "worst-case-fixed-points",
        "Figure 1c",
        "API has one fixed point, and it is the worse policy.",
        lambda: claimed(WORST_CASE, {"fixed_points": 1}, {"pathology": "worst-case"}),
    ),
    Entry(
        "worst-case-representable",
        "Section 3",
        "On worst-case the optimal policy is greedy for some θ, and is fitted with no on-policy error.",
        lambda: _on_each([WORST_CASE], facts.optimum_is_representable),
    ),
)

_PROPOSITION = (
    Entry(
        "proposition-1",
        "Proposition 1",
        "If each deterministic policy has a unique, exact linear fit, API and AVI share their fixed points.",
        lambda: sampled("proposition-1"),
        expected="not falsified",
        scope="general",
    ),
    Entry(
        "examples-meet-hypothesis",
        "Section 4",
        "Each example meets the hypothesis of Proposition 1.",
        lambda: _on_each([*EXAMPLES, ANY_REWARDS], facts.exact_and_unique_fit),
    ),
    Entry(
        "same-fixed-points",
        "Section 4",
        "AVI has the fixed points of API: none on oscillating, two on multiple and one on worst-case.",
        lambda: together(
            *(
                _on_each([problem], facts.same_fixed_points(count))
                for problem, count in zip(EXAMPLES, (0, 2, 1))
            ),
            _on_each([ANY_REWARDS], facts.same_fixed_points()),
        ),
    ),
    Entry(
        "proof-first-line",
        "Proof of Proposition 1 (i)",
        "At a fixed point of API, Σμ(v_π − B_π v_π)² = 0.",
        lambda: _on_each(_WITH_FIXED_POINTS, facts.proof_line(lambda policy: policy.bellman(policy.values))),
    ),
    Entry(
        "proof-middle-line",
        "Proof of Proposition 1 (i)",
        "At a fixed point of API, Σμ(v_π − B* v_π)² = 0.",
        lambda: _on_each(
            [MULTIPLE, WORST_CASE],
            facts.proof_line(lambda policy: bellman_optimality(policy.here, policy.values)),
        ),
        expected="refuted",
        repairs=("proof-middle-line-repaired",),
    ),
    Entry(
        "proof-middle-line-repaired",
        "Proof of Proposition 1 (i)",
        "The states with weight lead only to each other, so on them v_π = B_π v̂ = B* v̂.",
        lambda: _on_each(_WITH_FIXED_POINTS, facts.repaired_proof),
        printed=False,
    ),
    Entry(
        "proof-last-line",
        "Proof of Proposition 1 (i)",
        "At a fixed point of API, Σμ(v_π − B* v̂)² = 0.",
        lambda: _on_each(
            _WITH_FIXED_POINTS,
            facts.proof_line(lambda policy: bellman_optimality(policy.here, policy.fitted_values)),
        ),
    ),
    Entry(
        "contraction",
        "Proof of Proposition 1 (ii)",
        "Ω_π is a contraction in the norm that μ weights.",
        lambda: _for_any_weights([WORST_CASE], facts.shrinks("<")),
        expected="refuted",
        repairs=("contraction-repaired",),
    ),
    Entry(
        "contraction-repaired",
        "Proof of Proposition 1 (ii)",
        "Ω_π is non-expansive, and XᵀD(I − P)X is positive definite, which makes its fixed point unique.",
        lambda: _for_any_weights(
            [ANY_REWARDS], lambda here: [*facts.shrinks("<=")(here), *facts.positive_definite(here)]
        ),
        printed=False,
    ),
    Entry(
        "unique-fixed-point",
        "Proof of Proposition 1 (ii)",
        "The fit θ* is the only fixed point of Ω_π.",
        lambda: _on_each([*EXAMPLES, ANY_REWARDS], facts.only_the_fit_rests),
    ),
)

_DYNAMICS = (
    Entry(
        "avi-oscillates",
        "Section 4",
        "AVI oscillates on the oscillating example: from any θ, no policy is greedy three times running.",
        lambda: _for_any_weights([OSCILLATING], facts.policy_keeps_switching),
    ),
    Entry(
        "avi-diverges",
        "Section 4",
        "On oscillating, AVI's θ can diverge while the policy alternates.",
        lambda: facts.avi_ends(OSCILLATING, [1, 3, -2], "divergent"),
        printed=False,
    ),
    Entry(
        "avi-converges-on-multiple",
        "Section 4",
        "AVI converges on multiple: min(θ₁, θ₂) climbs by 1 or more a step to −1, then θ rests in three.",
        lambda: _for_any_weights([MULTIPLE], facts.rises_and_rests),
    ),
    Entry(
        "avi-converges-on-worst-case",
        "Section 4",
        "AVI converges to a fixed point on worst-case.",
        lambda: facts.avi_always_converges(_bare(WORST_CASE)),
        expected="refuted",
        repairs=("avi-converges-repaired", "avi-two-cycles"),
    ),
    Entry(
        "avi-converges-repaired",
        "Section 4",
        "AVI ends in a 2-cycle if θ₂ ≤ θ₁ and θ₂ < −2, or θ₁ < θ₂ and θ₁ < −1. Else it rests in five steps.",
        lambda: _for_any_weights([WORST_CASE], facts.rests_or_cycles),
        printed=False,
    ),
    Entry(
        "avi-two-cycles",
        "Section 4",
        "(3, θ₁, −1) ↔ (−1, 3, θ₁ − 1) is a cycle of AVI on worst-case for every θ₁ < −1.",
        lambda: _for_any_weights([WORST_CASE], facts.two_cycles),
        printed=False,
    ),
    Entry(
        "policy-gradient",
        "Section 4",
        "Monte Carlo policy gradient shows no pathology: in each example ∇J always points toward right.",
        lambda: together(
            *(throughout(problem, soft.gradient_favours_the_second_action) for problem in EXAMPLES)
        ),
    ),
    Entry(
        "softmax-oscillating",
        "Section 4",
        "A continuous policy class has a fixed point on oscillating: for a softmax, ρ = 1/2 at any τ.",
        lambda: soft.about_the_condition(
            OSCILLATING, "lookahead", {"holds": "{gap} = 0", "exactly_when": "rho = 1/2"}
        ),
    ),
    Entry(
        "softmax-multiple",
        "Section 4",
        "A continuous class keeps several fixed points on multiple: a softmax at τ = 1/10 has three.",
        lambda: soft.count_fixed_points(MULTIPLE, "lookahead", "1/10", 3),
    ),
    Entry(
        "softmax-worst-case",
        "Section 4",
        "A continuous class still fails on worst-case: a softmax favours left, at any τ.",
        lambda: soft.about_the_condition(WORST_CASE, "lookahead", {"holds": "{gap} < 0"}),
    ),
    Entry(
        "distinct-start-value",
        "Figure 3",
        "Under a deterministic policy, the extra −1 sets the start's value apart from its successor's.",
        lambda: together(
            *(
                claimed(published(f"{name}-dqn"), _when(0, "v[A] != v[B]"), _when(1, "v[A] != v[C]"))
                for name in _NAMES
            )
        ),
    ),
    Entry(
        "arbitrarily-bad",
        "Section 7",
        "A unique fixed point can be arbitrarily bad: with rewards times k, it loses 2k.",
        lambda: claimed(SCALED, {"fixed_points": 1}, {"pathology": "worst-case"}, {"holds": "J = 2*k*rho"}),
    ),
)

PAPER = Paper(
    "young-sutton",
    "Young & Sutton, Understanding the Pathologies of Approximate Policy Evaluation",
    (*_SECTION_3, *_PROPOSITION, *_DYNAMICS),
)
