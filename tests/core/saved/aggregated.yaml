# Files in this folder are never edited: every later version must open them, with the same meaning.
name: Ferry crossing
source: "Made for the tests: keys that go with an aggregation"
notes:
  - The tide is a parameter.
start: {quay: 3/4, ferry: 0.25}
discount: gamma
parameters:
  gamma: "[0, 1)"
  tide: (0, 1)
  p: [0, 1]
  fare: (0, inf)
  bonus: real
states:
  quay:
    board: {to: {ferry: 1 - tide, quay: tide}, reward: -fare}
    walk: {to: bridge, reward: -2.5e-1}
  ferry:
    sail: &arrive {to: end, reward: 10 + bonus}
  bridge:
    cross: *arrive
    rest:
      to: {bridge: 0.7, quay: 0.2, end: 0.1}
aggregation: [[ferry, bridge]]
policy:
  quay: {board: p^2, walk: 1 - p**2}
  bridge: cross
weighting: discounted
inputs: {quay: 0, ferry: [1/2, 1], bridge: -1}
claims:
  - theta: [10 + bonus, 0]
    when: p = 0
  - greedy: {state: quay, action: walk, when: always}
  - greedy: {state: bridge, action: cross, exactly_when: bonus > -10 or not tide < 1/2}
    critic: q
    epsilon: 0.1
  - fixed_points: 1
  - pathology: oscillation
    exactly_when: 0 < fare <= 1
  - holds: theta[0] >= v[ferry] and J != 0
    td: 1/2
  - diverges: expected-td
    exactly_when: never
