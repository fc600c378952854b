"""A slow, plain reading of spec/v1.md in exact fractions. It shares no code with the package."""

from collections import Counter
from fractions import Fraction


def matches(spec, name, truth, answer):
    def on_side(members, value):
        return any(value == m if isinstance(m, str) else value in spec["teams"][m["team"]] for m in members)

    if name == "at_risk":
        return truth in spec["at_risk"]
    if name == "same_team":
        return any(truth in members and answer in members for members in spec["teams"].values())
    rule = spec["severity"][name]
    if "pairs" in rule:
        return answer in rule["pairs"].get(truth, {})
    return all(on_side(rule[side], value) for side, value in (("truth", truth), ("answer", answer)) if side in rule)


def is_handoff(spec, decision):
    return decision == "HANDOFF" or decision in spec.get("out_of_scope", [])


def cell(spec, scenario, truth, decision, r):
    if is_handoff(spec, decision):
        return Fraction(spec.get("handoff", {}).get("costs", {}).get(truth, 1))
    if decision == truth:
        return Fraction(0)
    cost, uses = Fraction(r), spec["scenarios"][scenario]
    for name in uses:
        rule = spec["severity"][name]
        if not matches(spec, name, truth, decision):
            continue
        if isinstance(uses, dict):
            cost *= Fraction(uses[name])
        elif isinstance(rule, dict):
            cost *= Fraction(rule["pairs"][truth][decision] if "pairs" in rule else rule["times"])
        else:
            cost *= Fraction(rule)
    return cost


def cost(spec, scenario, truths, decisions, r):
    shares = {name: Fraction(share) for name, share in spec.get("traffic", {}).items()}
    seen = Counter(truth if truth in shares else None for truth in truths)
    shares[None] = 1 - sum(shares.values(), Fraction(0))
    total = Fraction(0)
    for truth, decision in zip(truths, decisions, strict=True):
        stratum = truth if truth in shares else None
        total += cell(spec, scenario, truth, decision, r) * shares[stratum] / seen[stratum]
    return total


def thresholded(predictions, confidences, threshold):
    return [p if c >= threshold else "HANDOFF" for p, c in zip(predictions, confidences, strict=True)]


def best_threshold(spec, scenario, truths, predictions, confidences, r):
    """The lowest cost over all thresholds, and the decisions of the highest threshold that has it."""
    best = None
    for threshold in [float("inf"), *sorted(set(confidences), reverse=True)]:
        decisions = thresholded(predictions, confidences, threshold)
        found = cost(spec, scenario, truths, decisions, r)
        if best is None or found < best[0]:
            best = found, ["HANDOFF" if is_handoff(spec, decision) else decision for decision in decisions]
    return best
