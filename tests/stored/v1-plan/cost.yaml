at_risk:
- lost
out_of_scope:
- oos
r:
- 2
- 7
scenarios:
  s:
  - at_risk
  - same_team
severity:
  at_risk: 5
  same_team: 0.25
teams:
  cards:
  - lost
  - fee
  cash:
  - atm
version: 1
