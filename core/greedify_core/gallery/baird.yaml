name: Baird's star
source: Baird, as given in Sutton & Barto, Reinforcement Learning (2nd ed.), Figure 11.1 (the target policy's action only)
parameters:
  gamma: [0, 1]
discount: gamma
states:
  s1:
    solid: {to: s7}
  s2:
    solid: {to: s7}
  s3:
    solid: {to: s7}
  s4:
    solid: {to: s7}
  s5:
    solid: {to: s7}
  s6:
    solid: {to: s7}
  s7:
    solid: {to: s7}
features:
  s1: [2, 0, 0, 0, 0, 0, 0, 1]
  s2: [0, 2, 0, 0, 0, 0, 0, 1]
  s3: [0, 0, 2, 0, 0, 0, 0, 1]
  s4: [0, 0, 0, 2, 0, 0, 0, 1]
  s5: [0, 0, 0, 0, 2, 0, 0, 1]
  s6: [0, 0, 0, 0, 0, 2, 0, 1]
  s7: [0, 0, 0, 0, 0, 0, 1, 2]
weighting: {s1: 1, s2: 1, s3: 1, s4: 1, s5: 1, s6: 1, s7: 1}
claims:
  - {diverges: expected-td, exactly_when: gamma > 15/17, td: 0, critic: v}
  - {diverges: fitted-value-iteration, exactly_when: never, critic: v}
