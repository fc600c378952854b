version: 1
labels: [lost, fee, atm]
out_of_scope: [oos]
retired: [cheque]
aliases: {stolen: lost, human: agent}
handoff: {names: [agent, fallback], costs: {fee: 0.5}}
unknown_prediction: wrong
empty_prediction: handoff
at_risk: [lost]
severity: {at_risk: 4}
fixed:
  about_cash: {truth: [atm], cost: 7}
