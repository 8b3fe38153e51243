name: Chattering in SARSA
source: Gordon, Chattering in SARSA(λ) (costs written as rewards)
start: start
parameters:
  p: (0, 1)
states:
  start:
    dear: {to: upper}
    cheap: {to: lower}
  upper:
    go: {to: end, reward: -2}
  lower:
    go: {to: end, reward: -1}
aggregation: [[start], [upper, lower]]
action_features:
  start: {dear: [1, 0, 0], cheap: [0, 1, 0]}
  upper: {go: [0, 0, 1]}
  lower: {go: [0, 0, 1]}
policy:
  start: {dear: p, cheap: 1 - p}
claims:
  - {holds: "theta[2] = -(1 + p)", td: 0, critic: q, epsilon: 0}
  # The two actions tie under every policy, so noise alone decides between them.
  - {holds: "theta[0] = theta[1]", td: 0, critic: q, epsilon: 0}
