"""The page and the data of `audit`."""

from collections.abc import Sequence

from costspec.evaluation.audit import AlikePair, Audit, Check
from costspec.language.words import how_many, listing, quoted
from costspec.render import data, figures
from costspec.render.blocks import Block, Heading, TextTable, say


def _alike(pair: AlikePair, first: str, second: str) -> data.Data:
    severity = [{"scenario": name, "a_as_b": there, "b_as_a": back} for name, (there, back) in pair.severity.items()]
    return {
        first: pair.a,
        second: pair.b,
        "similarity": pair.similarity,
        "same_team": pair.same_team,
        "severity": severity,
    }


def to_data(audit: Audit) -> data.Data:
    stamp = data.stamp(audit.view) | ({"lock": "changed"} if audit.lock_changes else {})
    return stamp | {
        "lock_changes": list(audit.lock_changes),
        "splits": {
            name: {
                "messages": split.messages,
                "fewest": split.fewest,
                "most": split.most,
                "per_truth": split.per_truth,
                "intervals_at_90": [
                    {"messages": n, "low": low, "high": high} for n, (low, high) in split.intervals.items()
                ],
            }
            for name, split in audit.splits.items()
        },
        "checks": [
            {"name": c.name, "passed": c.passed, "needed": c.needed, "found": c.found, "short": c.short}
            for c in audit.checks
        ],
        "overlaps": [{**overlap._asdict(), "splits": list(overlap.splits)} for overlap in audit.overlaps],
        "traffic_mismatches": [skew._asdict() for skew in audit.skews],
        "neighbours": [_alike(pair, "intent", "neighbour") for pair in audit.neighbours],
        "similar_pairs": [_alike(pair, "a", "b") for pair in audit.similar_pairs],
    }


def _check(check: Check, most: int) -> str:
    if check.passed is None:
        return f"not run: {check.name} ({check.why_not_run})."
    found = f"the fewest is {check.found:,}" if "per_intent" in check.name else f"there are {check.found:,}"
    short = f" Short: {listing((f'{name} ({n:,})' for name, n in check.short.items()), most)}." if check.short else ""
    if not check.passed and not check.short:
        short = " The spec names nothing as out_of_scope."
    return f"{'pass' if check.passed else 'FAIL'}: {check.name} needs {check.needed:,}; {found}.{short}"


def _pairs(title: str, first: str, pairs: Sequence[AlikePair], scenario: str) -> list[Block]:
    def row(pair: AlikePair) -> tuple[str, ...]:
        severity = "/".join(map(figures.given, dict.fromkeys(pair.severity[scenario])))
        return pair.a, pair.b + " *" * (pair.same_team is False), f"{pair.similarity:.3f}", severity

    return (
        [Heading(title), TextTable((first, "reads like", "cosine", "r ×"), list(map(row, pairs)), 2)] if pairs else []
    )


def page(audit: Audit, *, everything: bool = False) -> list[Block]:
    view, splits, scenario = audit.view, audit.splits, audit.view.focus[0]
    outcomes = [check.passed for check in audit.checks]
    lead = f"Checks: {outcomes.count(True)} passed, {outcomes.count(False)} failed, {outcomes.count(None)} not run."
    sizes = dict(sorted(pair for split in splits.values() for pair in split.intervals.items()))
    blocks = [
        *say(lead, strong=True),
        *say(*(_check(check, 10**6 if everything else 6) for check in audit.checks)),
        Heading("Messages"),
        TextTable(
            ("split", "messages", "fewest per intent", "most per intent"),
            [(name, f"{s.messages:,}", f"{s.fewest:,}", f"{s.most:,}") for name, s in splits.items()],
        ),
        Heading("What a measured accuracy of 90% tells, at these sizes"),
        TextTable(
            ("messages", "95% interval"), [(f"{n:,}", f"{low:.1%}–{high:.1%}") for n, (low, high) in sizes.items()], 0
        ),
    ]
    if everything:
        rows = [(name, *(f"{split.per_truth[name]:,}" for split in splits.values())) for name in view.costs.truths]
        blocks += [Heading("Messages per intent"), TextTable(("intent", *splits), rows)]
    blocks += say(
        *(
            f"In both {listing(o.splits)}: {how_many(o.messages, 'message')}, such as {quoted(o.examples[:2])}."
            for o in audit.overlaps
        ),
        *(
            f"{s.truth} is {s.test:.1%} of the test set and {s.traffic:.1%} of traffic, so its rows are reweighted."
            for s in audit.skews
        ),
    )
    blocks += _pairs("Could a person tell these intents apart?", "intent", audit.similar_pairs, scenario)
    blocks += _pairs(
        "Would its nearest neighbour harm an at-risk message?", "at-risk intent", audit.neighbours, scenario
    )
    if audit.similar_pairs:
        blocks += say(
            "These are questions to ask, not predictions: they come from the training text alone. "
            f'"r ×" is what confusing the two costs in the scenario {scenario}; where two figures stand, the first is '
            "for a message of the left intent." + " * marks another team." * bool(view.costs.spec.teams)
        )
    if audit.lock_changes:
        return blocks + say("The table differs from its lock:", *audit.lock_changes, view.costs.fingerprint)
    return blocks + figures.footer(view)
