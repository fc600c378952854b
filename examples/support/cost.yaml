version: 1
name: support
description: A web shop's chat.

teams:
  orders: [track_order, cancel_order]
  billing: [refund, double_charge]
  account: [reset_password, account_hacked]
at_risk: [double_charge, account_hacked]
out_of_scope: [oos]

handoff:
  price: 4.50
  currency: EUR

severity:
  at_risk: 5
  same_team: 0.2

gate:
  r: [5, 10]
