# Each case is a spec and the matrix that it must give, worked out from spec/v1.md.
# `handoff` is the last column of `fixed`, by truth; the rest of `fixed` is 0.
# `severity` leaves out its last column, the hand-off's, which is 0.

smallest:
  spec: |
    version: 1
    labels: [b, a]
  truths: [b, a]
  decisions: [b, a, HANDOFF]
  handoff: [1, 1]
  severity:
    uniform: [[0, 1], [1, 0]]

default-scenarios:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    at_risk: [a]
    severity: {same_team: 0.2, at_risk: 5}
  truths: [a, b, c]
  decisions: [a, b, c, HANDOFF]
  handoff: [1, 1, 1]
  severity:
    uniform: [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    same_team: [[0, 0.2, 1], [0.2, 0, 1], [1, 1, 0]]
    at_risk: [[0, 5, 5], [1, 0, 1], [1, 1, 0]]
    all: [[0, 1, 5], [0.2, 0, 1], [1, 1, 0]]

one-rule-has-no-all:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      to_b: {answer: [b], times: 1e3}
  truths: [a, b]
  decisions: [a, b, HANDOFF]
  handoff: [1, 1]
  severity:
    uniform: [[0, 1], [1, 0]]
    to_b: [[0, 1000], [1, 0]]

label-order-beats-team-order:
  spec: |
    version: 1
    labels: [c, HANDOFF, a, b]
    teams: {x: [a, b], y: [c]}
    severity:
      leaves_x: {truth: [{team: x}], answer: [c], times: 3}
    scenarios: {s: [leaves_x]}
  truths: [c, a, b]
  decisions: [c, a, b, HANDOFF]
  handoff: [1, 1, 1]
  severity:
    s: [[0, 1, 1], [3, 0, 1], [3, 1, 0]]

out-of-scope-and-hand-off-costs:
  spec: |
    version: 1
    labels: [oos, a, b, fallback]
    out_of_scope: [oos, agent]
    at_risk: [agent]
    handoff:
      names: [fallback, HANDOFF]
      costs: {b: 0.5, agent: 0}
    severity:
      at_risk: 4
      to_a: {answer: [a], times: 2}
    scenarios: {s: [to_a, at_risk]}
  truths: [a, b, oos, agent]
  decisions: [a, b, fallback]
  handoff: [1, 0.5, 1, 0]
  severity:
    s: [[0, 1], [2, 0], [2, 1], [8, 4]]

pairs-and-other-multipliers:
  spec: |
    version: 1
    labels: [a, b, c]
    severity:
      from_a: {truth: [a], times: 15}
      listed:
        pairs:
          a: {b: 0.2}
          c: {a: 0, b: 7}
    scenarios:
      both: [from_a, listed]
      mild: {from_a: 1.5}
  truths: [a, b, c]
  decisions: [a, b, c, HANDOFF]
  handoff: [1, 1, 1]
  severity:
    both: [[0, 3, 15], [1, 0, 1], [0, 7, 0]]
    mild: [[0, 1.5, 1.5], [1, 0, 1], [1, 1, 0]]

names-are-text:
  spec: |
    version: 1
    labels: [yes, null, 007, 2024-01-01, reverted?, カード]
    at_risk: [007]
    severity: {at_risk: "2"}
    scenarios: {no: [at_risk]}
  truths: ["yes", "null", "007", "2024-01-01", "reverted?", カード]
  decisions: ["yes", "null", "007", "2024-01-01", "reverted?", カード, HANDOFF]
  handoff: [1, 1, 1, 1, 1, 1]
  severity:
    "no":
      - [0, 1, 1, 1, 1, 1]
      - [1, 0, 1, 1, 1, 1]
      - [2, 2, 0, 2, 2, 2]
      - [1, 1, 1, 0, 1, 1]
      - [1, 1, 1, 1, 0, 1]
      - [1, 1, 1, 1, 1, 0]

keys-that-leave-the-matrix-alone:
  spec: |
    version: 1
    name: 2024
    description: A description may run
      over several lines.
    labels: [a, b]
    handoff: {price: 4.50, currency: EUR}
    unknown_prediction: wrong
    empty_prediction: handoff
    r: [0.5, 3]
    traffic: {a: 0.7, b: 0.3}
    gate: {scenarios: [uniform], r: [5, 10], margin: 0.02}
    checks: {test_per_intent: 0, validation_per_intent: 1, at_risk_in_test: 2, out_of_scope_in_test: 3}
  truths: [a, b]
  decisions: [a, b, HANDOFF]
  handoff: [1, 1]
  severity:
    uniform: [[0, 1], [1, 0]]
