# Each case has one fault, and must give exactly this one error.
# `schema_sees` says whether the JSON Schema, run on what a plain YAML reader loads, finds the fault too.

unclosed-bracket:
  spec: |
    version: 1
    labels: [a, b
    r: [1]
  code: syntax
  line: 3
  column: 2
  schema_sees: false

tab-indentation:
  spec: |
    version: 1
    teams:
    	x: [a]
  code: syntax
  line: 3
  column: 1
  schema_sees: false

too-deep:
  spec: |
    version: 1
    labels: [a]
    name: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]
  code: too-deep
  line: 3
  column: 38
  schema_sees: true

second-document:
  spec: |
    version: 1
    labels: [a, b]
    ---
    r: [1]
  code: second-document
  line: 3
  column: 1
  schema_sees: false

anchor:
  spec: |
    version: 1
    labels: &all [a, b]
  code: anchor
  line: 2
  column: 9
  schema_sees: false

alias:
  spec: |
    version: 1
    labels: [a, b]
    out_of_scope: *others
  code: alias
  line: 3
  column: 15
  schema_sees: false

merge-key:
  spec: |
    version: 1
    labels: [a, b]
    handoff:
      <<: {price: 2}
  code: merge-key
  line: 4
  column: 3
  schema_sees: false

tag:
  spec: |
    version: 1
    labels: [!!str a, b]
  code: tag
  line: 2
  column: 10
  schema_sees: false

key-twice:
  spec: |
    version: 1
    labels: [a, b]
    r: [1]
    r: [2]
  code: duplicate-key
  line: 4
  column: 1
  schema_sees: false

over-indented-item:
  spec: |
    version: 1
    labels: [a, b]
    teams:
      x:
        - a
          - b
  code: joined-lines
  line: 6
  column: 7
  schema_sees: false

hash-starts-a-comment:
  spec: |
    version: 1
    labels:
      - a
      - #Request_Agent
  code: comment-as-name
  line: 4
  column: 5
  schema_sees: false

no-version:
  spec: |
    labels: [a, b]
  code: missing-key
  line: 1
  column: 1
  schema_sees: true

no-labels-or-teams:
  spec: |
    version: 1
  code: missing-key
  line: 1
  column: 1
  schema_sees: true

rule-without-times:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      mine: {truth: [a]}
  code: missing-key
  line: 4
  column: 3
  schema_sees: true

later-version-hides-all-else:
  spec: |
    version: 2
    labels: &x [a, a]
    colour: red
  code: unknown-version
  line: 1
  column: 10
  schema_sees: true

misspelt-key:
  spec: |
    version: 1
    labels: [a, b]
    at_risk: [a]
    severty: {at_risk: 5}
  code: unknown-key
  line: 4
  column: 1
  schema_sees: true

misspelt-rule-key:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      mine: {truth: [a], time: 2}
  code: unknown-key
  line: 4
  column: 22
  schema_sees: true

pairs-with-a-side:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      mine: {pairs: {a: {b: 2}}, truth: [a]}
  code: unknown-key
  line: 4
  column: 30
  schema_sees: true

not-a-mapping:
  spec: |
    - version
  code: wrong-type
  line: 1
  column: 1
  schema_sees: true

name-for-a-list:
  spec: |
    version: 1
    labels: [a, b]
    at_risk: a
    severity: {at_risk: 5}
  code: wrong-type
  line: 3
  column: 10
  schema_sees: true

mapping-for-a-built-in:
  spec: |
    version: 1
    labels: [a, b]
    at_risk: [a]
    severity:
      at_risk: {times: 5}
  code: wrong-type
  line: 5
  column: 12
  schema_sees: true

key-without-value:
  spec: |
    version: 1
    labels: [a, b]
    out_of_scope:
  code: empty-value
  line: 3
  column: 1
  schema_sees: true

empty-side:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      mine: {truth: [], times: 2}
  code: empty-value
  line: 4
  column: 17
  schema_sees: true

empty-name:
  spec: |
    version: 1
    labels: [a, ""]
  code: empty-value
  line: 2
  column: 13
  schema_sees: true

no-values-of-r:
  spec: |
    version: 1
    labels: [a, b]
    r: []
  code: empty-value
  line: 3
  column: 4
  schema_sees: true

leading-zero:
  spec: |
    version: 1
    labels: [a, b]
    r: [010]
  code: bad-number
  line: 3
  column: 5
  schema_sees: false

base-sixty:
  spec: |
    version: 1
    labels: [a, b]
    r:
      - 10:1
  code: bad-number
  line: 4
  column: 5
  schema_sees: false

not-a-number:
  spec: |
    version: 1
    labels: [a, b]
    r: [.nan]
  code: bad-number
  line: 3
  column: 5
  schema_sees: false

infinity:
  spec: |
    version: 1
    labels: [a, b]
    r: [.inf]
  code: bad-number
  line: 3
  column: 5
  schema_sees: false

boolean-for-a-number:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    severity: {same_team: true}
  code: bad-number
  line: 3
  column: 23
  schema_sees: true

decimal-comma:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    severity:
      same_team: 0,2
  code: decimal-comma
  line: 4
  column: 14
  schema_sees: true

decimal-comma-in-braces:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    severity: {same_team: 0,2}
  code: decimal-comma
  line: 3
  column: 23
  schema_sees: true

decimal-comma-in-brackets:
  spec: |
    version: 1
    labels: [a, b]
    r: [0,5]
  code: decimal-comma
  line: 3
  column: 5
  schema_sees: true

negative-multiplier:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    severity: {same_team: -1}
  code: out-of-range
  line: 3
  column: 23
  schema_sees: true

r-of-zero:
  spec: |
    version: 1
    labels: [a, b]
    r: [0, 5]
  code: out-of-range
  line: 3
  column: 5
  schema_sees: true

share-above-one:
  spec: |
    version: 1
    labels: [a, b]
    traffic: {a: 15}
  code: out-of-range
  line: 3
  column: 14
  schema_sees: true

fractional-check:
  spec: |
    version: 1
    labels: [a, b]
    checks: {test_per_intent: 2.5}
  code: out-of-range
  line: 3
  column: 27
  schema_sees: true

unknown-treatment:
  spec: |
    version: 1
    labels: [a, b]
    unknown_prediction: drop
  code: bad-choice
  line: 3
  column: 21
  schema_sees: true

missing-label-file:
  spec: |
    version: 1
    labels: no-such-file.txt
  code: unreadable-labels
  line: 2
  column: 9
  schema_sees: false

label-twice:
  spec: |
    version: 1
    labels: [a, b, a]
  code: duplicate-label
  line: 2
  column: 16
  schema_sees: false

rule-twice-in-a-scenario:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    severity: {same_team: 2}
    scenarios: {s: [same_team, same_team]}
  code: duplicate-item
  line: 4
  column: 28
  schema_sees: false

r-twice:
  spec: |
    version: 1
    labels: [a, b]
    r: [5, 5.0]
  code: duplicate-item
  line: 3
  column: 8
  schema_sees: false

only-a-hand-off:
  spec: |
    version: 1
    labels: [HANDOFF]
  code: no-intents
  line: 2
  column: 1
  schema_sees: false

misspelt-member:
  spec: |
    version: 1
    labels: [card_arrival, refund]
    teams: {x: [refund, card_arival]}
  code: unknown-intent
  line: 3
  column: 21
  schema_sees: false

missing-comma:
  spec: |
    version: 1
    labels: [a, b]
    teams: {x: [a b]}
  code: unknown-intent
  line: 3
  column: 13
  schema_sees: false

letter-case-matters:
  spec: |
    version: 1
    labels: [a, b]
    at_risk: [A]
    severity: {at_risk: 5}
  code: unknown-intent
  line: 3
  column: 11
  schema_sees: false

unknown-in-a-side:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      mine: {answer: [z], times: 2}
  code: unknown-intent
  line: 4
  column: 19
  schema_sees: false

unknown-in-pairs:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      mine: {pairs: {z: {a: 2}}}
  code: unknown-intent
  line: 4
  column: 18
  schema_sees: false

unknown-in-hand-off-costs:
  spec: |
    version: 1
    labels: [a, b]
    handoff: {costs: {z: 2}}
  code: unknown-intent
  line: 3
  column: 19
  schema_sees: false

unknown-in-traffic:
  spec: |
    version: 1
    labels: [a, b]
    traffic: {z: 0.5}
  code: unknown-intent
  line: 3
  column: 11
  schema_sees: false

intent-without-team:
  spec: |
    version: 1
    labels: [a, b]
    teams: {x: [a]}
  code: intent-without-team
  line: 3
  column: 1
  schema_sees: false

intent-in-two-teams:
  spec: |
    version: 1
    teams: {x: [a, b], y: [a]}
  code: intent-in-two-teams
  line: 2
  column: 24
  schema_sees: false

hand-off-in-a-team:
  spec: |
    version: 1
    teams: {x: [a, HANDOFF]}
  code: handoff-in-team
  line: 2
  column: 16
  schema_sees: false

out-of-scope-in-a-team:
  spec: |
    version: 1
    out_of_scope: [z]
    teams: {x: [a, z]}
  code: out-of-scope-in-team
  line: 3
  column: 16
  schema_sees: false

unknown-team:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    severity:
      mine: {truth: [{team: z}], times: 2}
  code: unknown-team
  line: 4
  column: 25
  schema_sees: false

unknown-rule-in-a-scenario:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    severity: {same_team: 2}
    scenarios: {s: [same_teem]}
  code: unknown-rule
  line: 4
  column: 17
  schema_sees: false

misspelt-built-in:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    at_risk: [a]
    severity: {at_rsk: 5}
  code: unknown-rule
  line: 4
  column: 12
  schema_sees: true

unknown-scenario-in-the-gate:
  spec: |
    version: 1
    labels: [a, b]
    gate: {scenarios: [both]}
  code: unknown-scenario
  line: 3
  column: 20
  schema_sees: false

at-risk-rule-without-list:
  spec: |
    version: 1
    labels: [a, b]
    severity: {at_risk: 5}
  code: rule-without-list
  line: 3
  column: 12
  schema_sees: false

same-team-without-teams:
  spec: |
    version: 1
    labels: [a, b]
    severity: {same_team: 0.2}
  code: rule-without-list
  line: 3
  column: 12
  schema_sees: false

at-risk-list-without-rule:
  spec: |
    version: 1
    labels: [a, b]
    at_risk: [a]
  code: list-without-rule
  line: 3
  column: 1
  schema_sees: false

pair-with-itself:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      mine: {pairs: {a: {a: 2}}}
  code: self-pair
  line: 4
  column: 22
  schema_sees: false

hand-off-as-an-answer:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      mine: {answer: [HANDOFF], times: 2}
  code: handoff-as-answer
  line: 4
  column: 19
  schema_sees: false

out-of-scope-as-an-answer:
  spec: |
    version: 1
    labels: [a, b]
    out_of_scope: [z]
    severity:
      mine: {pairs: {a: {z: 2}}}
  code: handoff-as-answer
  line: 5
  column: 22
  schema_sees: false

multiplier-for-pairs:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      mine: {pairs: {a: {b: 2}}}
    scenarios: {s: {mine: 3}}
  code: pairs-multiplier
  line: 5
  column: 17
  schema_sees: false

rule-named-uniform:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      uniform: {times: 2}
  code: reserved-name
  line: 4
  column: 3
  schema_sees: false

shares-leave-nothing:
  spec: |
    version: 1
    teams: {x: [a, b], y: [c]}
    traffic: {a: 0.7, b: 0.3}
  code: traffic-sum
  line: 3
  column: 1
  schema_sees: false

shares-fall-short:
  spec: |
    version: 1
    labels: [a, b]
    traffic: {a: 0.7, b: 0.2}
  code: traffic-sum
  line: 3
  column: 1
  schema_sees: false

product-overflows:
  spec: |
    version: 1
    labels: [a, b]
    severity:
      one: {truth: [a], times: 1e200}
      two: {answer: [b], times: 1e200}
    scenarios:
      s: [one, two]
  code: overflow
  line: 7
  column: 3
  schema_sees: false

indented-section:
  spec: |
    version: 1
    teams:
      x: [a, b]
      severity:
      same_team: 0.2
    scenarios: {s: [same_team]}
  code: unknown-key
  line: 4
  column: 3
  schema_sees: true

section-key-twice-in-a-row:
  spec: |
    version: 1
    teams:
    teams:
      x: [a, b]
  code: duplicate-key
  line: 3
  column: 1
  schema_sees: false

comma-missing-in-the-labels:
  spec: |
    version: 1
    labels: [a b, c]
    teams: {x: [a, b, c]}
    traffic: {a: 0.5}
  code: intent-without-team
  line: 2
  column: 10
  schema_sees: false
