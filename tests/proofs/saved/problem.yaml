name: Every rule of a certificate
parameters:
  x: [0, 1]
  y: [0, 1]
  r: (0, 2)
discount: 1/2
states:
  A:
    left: {to: B}
    right: {to: C, reward: r^2 - 2}
  B:
    go: {to: end, reward: 1}
  C:
    go: {to: {C: 1/2, end: 1/2}, reward: 1}
features: {A: [1, 0], B: [0, 1], C: [0, 3]}
policy:
  A: {left: x, right: 1 - x}
weighting: {A: 1, B: 1}
claims:
  - {holds: "theta[1] == 1 and J < 3"}
  - {greedy: {state: A, action: left, exactly_when: r^2 <= 1}}
  - {diverges: expected-td, exactly_when: never, td: 1/2}
  - {holds: (x - 1/3)^2 + (y - 1/5)^2 + x^3*y^3 > 0}
  - {holds: x^2 + y^2 + 1/2 >= x + y}
  - {holds: r^2 != 2}
  - {pathology: suboptimal}
