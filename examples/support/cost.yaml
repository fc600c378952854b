version: 1
name: support
description: A web shop's chat.

teams: ops.csv#team
at_risk: ops.csv#at_risk
out_of_scope: [oos]

handoff:
  price: 4.50
  currency: EUR

severity:
  at_risk: 5
  same_team: 0.2

fixed:
  wrong_cancel: {answer: [cancel_order], cost: 50 EUR}

gate:
  r: [22.50 EUR, 45 EUR]
