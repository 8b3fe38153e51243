"""Gibbs policies: their critics and fixed-point conditions in closed form, and certified fixed points."""
