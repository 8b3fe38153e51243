name: Least-squares value iteration diverges
source: Tsitsiklis & Van Roy, as given in Sutton & Barto, Reinforcement Learning (2nd ed.), Example 11.1
parameters:
  gamma: [0, 1]
  epsilon: [0, 1]
discount: gamma
start: first
states:
  first:
    go: {to: second}
  second:
    go: {to: {second: 1 - epsilon, end: epsilon}}
features:
  first: [1]
  second: [2]
weighting: {first: 1, second: 1}
claims:
  - {diverges: fitted-value-iteration, exactly_when: gamma > 5/(6 - 4*epsilon), critic: v}
  - {diverges: expected-td, exactly_when: gamma > 5/(6 - 4*epsilon), td: 0, critic: v}
