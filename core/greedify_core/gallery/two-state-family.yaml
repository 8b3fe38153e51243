name: Two-state policy oscillation, for every staying probability and discount
source: Bertsekas, Approximate policy iteration - a survey and some new methods, section 3.5 (costs written as rewards; where the cost falls is inferred from the published boundary)
parameters:
  p: (0, 1)
  gamma: (0, 1)
discount: gamma
start: one
states:
  one:
    leave: {to: two}
    stay: {to: {one: p, two: 1 - p}, reward: p}
  two:
    back: {to: one}
features:
  one: [1]
  two: [2]
claims:
  - {pathology: oscillation, exactly_when: gamma >= (5 - 4*p)/(4 - 2*p), td: 0, critic: v, epsilon: 0}
