"""The floating-point solvers. They share no code with the exact ones."""

from greedify_numeric.batch import evaluate_batch
from greedify_numeric.evaluation import Evaluation, look_ahead
from greedify_numeric.gibbs import (
    Critic,
    fisher_matrix,
    gibbs_policy,
    natural_actor_critic,
    optimistic_policy_iteration,
    orbit,
    policy_gradient,
    policy_hessian,
)
from greedify_numeric.greedy import greedy
from greedify_numeric.iteration import (
    api_fixed_points,
    approximate_policy_iteration,
    approximate_value_iteration,
    avi_fixed_points,
    deterministic_policies,
)
from greedify_numeric.model import Model
from greedify_numeric.optimisation import gibbs_fixed_point, gradient_ascent, optimal_policy

__all__ = [
    "Critic",
    "Evaluation",
    "Model",
    "api_fixed_points",
    "approximate_policy_iteration",
    "approximate_value_iteration",
    "avi_fixed_points",
    "deterministic_policies",
    "evaluate_batch",
    "fisher_matrix",
    "gibbs_fixed_point",
    "gibbs_policy",
    "gradient_ascent",
    "greedy",
    "look_ahead",
    "natural_actor_critic",
    "optimal_policy",
    "optimistic_policy_iteration",
    "orbit",
    "policy_gradient",
    "policy_hessian",
]
