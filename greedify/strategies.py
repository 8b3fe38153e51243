"""Hypothesis strategies for problems, to use in your own tests and statements."""

from greedify_properties.strategies.exact_fit import exact_fit_problems
from greedify_properties.strategies.general import action_features, aggregations, features, policies, problems
from greedify_properties.strategies.optima import Optimum, gibbs_optima

__all__ = [
    "Optimum",
    "action_features",
    "aggregations",
    "exact_fit_problems",
    "features",
    "gibbs_optima",
    "policies",
    "problems",
]
