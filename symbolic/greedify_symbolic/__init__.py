"""Exact mathematics: closed forms, regions, attractors and Gibbs conditions."""
