"""The statements of Wagner. p is the chance of going left in the fork, and x is e^θ among the three arms."""

from __future__ import annotations

from greedify.audit import soft
from greedify.audit.deciding import Facts, claimed, paying, published, sampled, symbols, throughout
from greedify.audit.entry import Entry, Finding, Paper, together

FORK = published("hidden-fork").replace(parameters={"p": "(0, 1)"})
ARMS = published("three-arms").replace(
    parameters={"x": "(0, inf)"},
    policy={"s": {arm: f"x^{power}/(1 + x + x^2)" for power, arm in enumerate(("low", "middle", "high"))}},
)
_ANY = dict.fromkeys("abc", "real")
ANY_FORK = paying(
    FORK,
    {("s1", "right"): "a", ("s2", "left"): "b", ("s2", "right"): "c"},
    name="hidden-fork with any rewards",
    parameters={"p": "(0, 1)", **_ANY},
)
ANY_ARMS = paying(
    ARMS,
    {("s", "low"): "a", ("s", "middle"): "b", ("s", "high"): "c"},
    name="three-arms with any rewards",
    parameters={"x": "(0, inf)", **_ANY},
)
COSTLY_FORK = paying(FORK, {("s2", "left"): "-1/2"}, name="hidden-fork with r(s2, left) = -1/2")

# One coordinate of the update. θ_k is w/before, where `before` is τ_(k−1), and `fit` is ŵ_k.
_UPDATE = symbols(w="real", fit="real", kappa="(0, 1]", tau="(0, inf)", before="(0, inf)")
_OPTIMISTIC = "(w + kappa*(fit - w))/tau"
_RESCALED = "w/before + kappa*(fit/tau - w/before)"

# Three outcomes with odds 1 : x : y. A shift multiplies those by 1, a and b.
_ODDS = symbols(**dict.fromkeys("xyab", "(0, inf)"))
_SHIFT_IS_NEUTRAL = "a*x/(1 + a*x + b*y) = x/(1 + x + y) and b*y/(1 + a*x + b*y) = y/(1 + x + y)"


def _cooling_is_neutral(alpha: int) -> dict[str, str]:
    """For odds 1 : x : y, which may be 0."""
    same = (f"{odds}^{alpha}/(1 + x^{alpha} + y^{alpha}) = {odds}/(1 + x + y)" for odds in "xy")
    return {"holds": " and ".join(same), "exactly_when": "(x = 0 or x = 1) and (y = 0 or y = 1)"}


def _on_both(facts: Facts) -> Finding:
    return together(throughout(ANY_FORK, facts), throughout(ANY_ARMS, facts))


_SECTIONS_2_AND_3 = (
    Entry(
        "equation-7",
        "Equation 7",
        "The weights of the advantage critic (2) are the natural gradient: Fŵ = ∇J.",
        lambda: _on_both(soft.is_natural_gradient("advantage")),
    ),
    Entry(
        "equation-10",
        "Equation 10",
        "For any temperatures τ_k, equations 4 and 5 give θ ← θ + κ(ŵ/τ_k − θ).",
        lambda: claimed(_UPDATE, {"holds": f"{_OPTIMISTIC} = {_RESCALED}"}),
        expected="refuted",
        scope="identity",
        repairs=("equation-10-repaired",),
    ),
    Entry(
        "equation-10-repaired",
        "Equation 10",
        "It is off by (1 − κ)(τ_(k−1)/τ_k − 1)θ, so it holds for constant τ.",
        lambda: claimed(
            _UPDATE,
            {"holds": f"{_OPTIMISTIC} = {_RESCALED} + (1 - kappa)*(before/tau - 1)*w/before"},
            {"holds": f"{_OPTIMISTIC} = {_RESCALED}", "when": "tau = before"},
        ),
        scope="identity",
        printed=False,
    ),
    Entry(
        "equation-13",
        "Equations 11 to 13",
        "θ + κ(ŵ/τ − θ) is the update of NAC(κ), with α = κ/τ.",
        lambda: claimed(_UPDATE, {"holds": f"{_RESCALED} = w/before + (kappa/tau)*fit - kappa*w/before"}),
        scope="identity",
    ),
    Entry(
        "theorem-1",
        "Theorem 1",
        "At a constant τ, optimistic policy iteration is NAC(κ) with α = κ/τ.",
        lambda: sampled("theorem-1"),
        expected="not falsified",
        scope="general",
    ),
    Entry(
        "theorem-1-exact",
        "Theorem 1",
        "Plain NAC needs no limit: it is optimistic policy iteration with τ_k = (1 − κ)τ_(k−1).",
        lambda: claimed(
            _UPDATE,
            {"holds": f"{_OPTIMISTIC} = w/before + (kappa/tau)*fit", "when": "tau = (1 - kappa)*before"},
        ),
        scope="identity",
        printed=False,
    ),
)

_SECTION_4 = (
    Entry(
        "lemma-1",
        "Lemma 1",
        "A Gibbs policy is unchanged by uniform shifts within a state, and by no others.",
        lambda: sampled("lemma-1"),
        expected="not falsified",
        scope="general",
    ),
    Entry(
        "lemma-1-three-actions",
        "Lemma 1",
        "Among three actions, only a uniform shift changes nothing, whatever the distribution.",
        lambda: claimed(_ODDS, {"holds": _SHIFT_IS_NEUTRAL, "exactly_when": "a = 1 and b = 1"}),
    ),
    Entry(
        "equation-22",
        "Equation 22",
        "For any κ, a fixed point of equation 4 has ŵ = w.",
        lambda: claimed(_UPDATE, {"holds": "w + kappa*(fit - w) = w", "exactly_when": "fit = w"}),
        scope="identity",
    ),
    Entry(
        "equation-27",
        "Equation 27",
        "At a stationary policy, the weights of the advantage critic give the uniform policy.",
        lambda: _on_both(soft.indifferent_when_stationary("advantage")),
    ),
    Entry(
        "extension-to-q",
        "Proof of Theorem 2",
        "The least-squares weights of the action-value critic (3) give an unbiased gradient too.",
        lambda: throughout(ARMS, soft.is_natural_gradient("q")),
        expected="refuted",
        scope="general",
        repairs=("extension-to-q-repaired",),
    ),
    Entry(
        "extension-to-q-repaired",
        "Proof of Theorem 2",
        "Fŵ = ∇J + Σ d φ̄(V − ŵ·φ̄), with φ̄ a state's mean feature. On the fork the sum is 0.",
        lambda: together(
            _on_both(soft.bias_of_the_q_critic), throughout(ANY_FORK, soft.is_natural_gradient("q"))
        ),
        printed=False,
    ),
    Entry(
        "theorem-2",
        "Theorem 2",
        "With an unbiased critic (2) or (3), no optimum but the uniform policy is a fixed point.",
        lambda: soft.no_optimum_rests(ARMS, "q"),
        expected="refuted",
        scope="general",
        repairs=("theorem-2-repaired", "theorem-2-advantage", "theorem-2-aggregation"),
    ),
    Entry(
        "theorem-2-repaired",
        "Theorem 2",
        "It holds if states are weighted as in ∇J and, for (3), centring keeps features in their span.",
        lambda: sampled("theorem-2"),
        expected="not falsified",
        scope="general",
        printed=False,
    ),
    Entry(
        "theorem-2-advantage",
        "Theorem 2",
        "On both examples, with the critic (2), no non-uniform stationary policy is a fixed point.",
        lambda: _on_both(soft.no_rest_when_stationary("advantage")),
    ),
    Entry(
        "theorem-2-aggregation",
        "Theorem 2",
        "On the fork, with the critic (3), no non-uniform stationary policy is a fixed point.",
        lambda: throughout(ANY_FORK, soft.no_rest_when_stationary("q")),
    ),
    Entry(
        "theorem-2-any-weighting",
        "Theorem 2",
        "Theorem 2 holds with a discounted return and states weighted by plain visits.",
        lambda: soft.no_optimum_rests(COSTLY_FORK.replace(discount="1/2"), "advantage"),
        expected="refuted",
        scope="general",
        printed=False,
    ),
    Entry(
        "theorem-2-any-critic",
        "Theorem 2",
        "Theorem 2 holds with a biased critic, SARSA(0).",
        lambda: soft.no_optimum_rests(COSTLY_FORK, "q", td=0),
        expected="refuted",
        scope="general",
        printed=False,
    ),
    Entry(
        "lemma-2",
        "Lemma 2",
        "In exact form: cooling leaves a Gibbs distribution as it is exactly when it is semi-uniform.",
        lambda: sampled("lemma-2"),
        expected="not falsified",
        scope="general",
    ),
    Entry(
        "lemma-2-three-actions",
        "Lemma 2",
        "Among three actions, only a semi-uniform distribution is the same at τ/2, or at τ/3.",
        lambda: claimed(symbols(x="[0, inf)", y="[0, inf)"), *map(_cooling_is_neutral, (2, 3))),
    ),
    Entry(
        "theorem-3",
        "Theorem 3",
        "With τ away from 0 and bounded returns, no fixed point is vanishingly near a non-uniform optimum.",
        lambda: soft.no_optimum_rests(ARMS, "q"),
        expected="refuted",
        scope="general",
        repairs=("theorem-3-repaired",),
    ),
    Entry(
        "theorem-3-repaired",
        "Theorem 3",
        "Under the hypotheses of the repaired Theorem 2, ‖θ − θ*‖ ≥ τ‖Fθ‖/L, where ∇J is L-Lipschitz.",
        lambda: sampled("theorem-3"),
        expected="not falsified",
        scope="general",
        printed=False,
    ),
)

# On the log-odds z, the update is z ← z + κ(gap/τ − z).
_DAMPED_SLOPE = "1 - kappa + kappa*{slope}/tau"

_FORK = (
    Entry(
        "fork-optimum",
        "Figure 2",
        "On the fork, the optimum is at θ_left − θ_right = log 2, that is p = 2/3.",
        lambda: claimed(FORK, {"holds": "J <= 1/3"}, {"holds": "J = 1/3", "exactly_when": "p = 2/3"}),
    ),
    Entry(
        "undershoot",
        "Section 4",
        "On the fork, a fixed point lies strictly between the uniform policy and the optimum.",
        lambda: soft.about_the_condition(
            FORK,
            "advantage",
            {"holds": "{gap}*(2*p - 1) > 0", "exactly_when": "1/2 < p < 2/3"},
            {"holds": "{gap} != 0", "when": "p = 1/2"},
        ),
    ),
    Entry(
        "cold-limit",
        "Section 4",
        "On the fork, as τ → 0 the fixed point nears the optimum: 2/3 − p ≤ 2τ·logit(p).",
        lambda: soft.about_the_condition(
            FORK, "advantage", {"holds": "{gap} >= (2/3 - p)/2", "when": "p <= 2/3"}
        ),
    ),
    Entry(
        "enough-softness",
        "Section 3",
        "Enough softness gives convergence: on the fork, for τ > 5/16 the update is a contraction.",
        lambda: soft.about_the_condition(
            FORK,
            "advantage",
            {"holds": "-5/16 <= {slope} <= 0"},
            {"holds": f"-1 < {_DAMPED_SLOPE} < 1", "when": "tau > 5/16"},
        ),
    ),
    Entry(
        "overshooting",
        "Figure 2b",
        "With κ = 1 a low temperature overshoots: for τ ≤ 1/5 the fork's fixed point is unstable.",
        lambda: soft.about_the_condition(
            FORK, "advantage", {"holds": "{slope}/tau < -1", "when": "tau <= 1/5 and 1/2 < p < 2/3"}
        ),
    ),
    Entry(
        "short-steps",
        "Figure 2c",
        "Lowering κ with τ restores convergence: on the fork, for κ ≤ τ the update is a contraction.",
        lambda: soft.about_the_condition(
            FORK, "advantage", {"holds": f"-11/16 <= {_DAMPED_SLOPE} <= 1 - kappa", "when": "kappa <= tau"}
        ),
    ),
)

PAPER = Paper(
    "wagner",
    "Wagner, Optimistic Policy Iteration and Natural Actor-Critic",
    (*_SECTIONS_2_AND_3, *_SECTION_4, *_FORK),
)
