name: Oscillating example, for a neural network
source: Young & Sutton, Pathologies of approximate policy evaluation, Figure 3 (the widths of the intervals are ours)
start: A
parameters:
  rho: [0, 1]
states:
  A:
    left: {to: B, reward: -1}
    right: {to: C, reward: -1}
  B:
    left: {to: D, reward: -1}
    right: {to: D, reward: -1}
  C:
    left: {to: E, reward: -1}
    right: {to: E, reward: -1}
  D:
    left: {to: end, reward: 1}
    right: {to: end, reward: 1}
  E:
    left: {to: end, reward: 3}
    right: {to: end, reward: 3}
inputs:
  B: [-1, -0.6]
  E: [-0.6, -0.2]
  A: 0
  D: [0.2, 0.6]
  C: [0.6, 1]
# DQN sees only the inputs. Two threshold units would have to group the states like this.
aggregation: [[A], [B, E], [C, D]]
policy:
  A: {left: 1 - rho, right: rho}
  B: left
  C: left
  D: left
  E: left
claims:
  - theta: [2*rho - 1, 3*rho, 1 + rho]
  - pathology: oscillation
