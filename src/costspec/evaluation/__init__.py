"""Costs and data to scores, intervals, comparisons and the gate. No I/O, and no source."""
