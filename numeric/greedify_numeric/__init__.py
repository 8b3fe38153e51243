"""Floating point: solvers, iterations and sampled learners."""
