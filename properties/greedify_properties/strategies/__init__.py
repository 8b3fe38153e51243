"""Hypothesis strategies for problems. Every number in what they draw is exact."""
