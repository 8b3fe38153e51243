"""Statements: claims, theorems, Hypothesis strategies, search and certificates."""
