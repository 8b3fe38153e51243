"""Gibbs fixed points where floating point helps: guesses to certify, branches over τ, and the optimum."""
