"""Learners that sample: Q-learning, SARSA, two actor-critics, REINFORCE and DQN.

Each is one function that plays and learns from one episode. It is plain Python over plain arrays, which
numba compiles into the loop of `driver`.
"""
