version: 1
name: kdd99
description: The cost matrix of the KDD Cup 1999 intrusion detection contest.
labels: [normal, probe, dos, u2r, r2l]

severity:
  contest:
    pairs:
      normal: {probe: 1, dos: 2, u2r: 2, r2l: 2}
      probe: {normal: 1, dos: 2, u2r: 2, r2l: 2}
      dos: {normal: 2, probe: 1, u2r: 2, r2l: 2}
      u2r: {normal: 3, probe: 2, dos: 2, r2l: 2}
      r2l: {normal: 4, probe: 2, dos: 2, u2r: 2}

scenarios:
  contest: [contest]

r: [1]
