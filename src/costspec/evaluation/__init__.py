"""Costs and counts to scores, intervals, comparisons, policies and audits. No I/O."""
