"""The page and the data of `tune`."""

from collections.abc import Sequence

from costspec.evaluation.policy import EXPECTED_COST, THRESHOLD
from costspec.evaluation.steps import Step
from costspec.evaluation.tuning import Choice, Given, Tuning
from costspec.render import data, figures
from costspec.render.blocks import Block, Code, Heading, TextTable, say


def to_data(tuning: Tuning, given: Sequence[Given] = ()) -> data.Data:
    view = tuning.view
    return data.stamp(view) | {
        "test_cost_from": "test" if tuning.test else "cross-validation",
        "recommended": tuning.policy.method,
        "results": [
            {
                "scenario": c.scenario,
                "r": data.number(c.r),
                "method": c.method,
                "answers": c.answers,
                "threshold": c.threshold,
                "band": c.band and list(c.band),
                "validation_cost": c.validation_cost,
                "test_cost": c.expected.value,
                "low": c.expected.low,
                "high": c.expected.high,
                "money_per_1000": view.money(c.expected.value),
                **data.outcomes(c.outcome),
                "recommended": c.method == tuning.policy.method,
            }
            for c in tuning.choices
        ],
        "steps": [
            {
                "scenario": scenario,
                "from_r": data.number(step.start),
                "to_r": data.number(end),
                "answers": step.answers,
                "threshold": step.threshold,
            }
            for scenario in view.scenarios
            for step, end in tuning.spans(scenario)
        ],
        "given": [
            {
                "scenario": g.scenario,
                "threshold": g.threshold,
                "cheapest": None
                if g.cheapest_from is None
                else {"from_r": data.number(g.cheapest_from), "to_r": data.number(g.cheapest_to)},
                "costs": [
                    {
                        "r": data.number(r),
                        "validation_cost": cost,
                        "above_best": extra,
                        "test_cost": g.test_costs.get(r),
                    }
                    for r, (cost, extra) in g.costs.items()
                ],
            }
            for g in given
        ],
    }


def _threshold(tuning: Tuning, step: Step | Choice) -> str:
    if step.threshold is None:
        return "answer all" if step.answers == "all" else "hand off all"
    return tuning.printable(step.threshold)


def _lead(tuning: Tuning) -> list[Block]:
    focus = tuning.view.focus
    at = {c.method: c for c in tuning.choices if (c.scenario, c.r) == focus}
    plain = at[THRESHOLD]
    action = ("answer from a confidence of " if plain.threshold is not None else "") + _threshold(tuning, plain)
    lines = [
        f"For {figures.place(*focus)}: {action}.",
        f"Expect {figures.estimate(plain.expected)} hand-offs per message.",
    ]
    advice = []
    if EXPECTED_COST in at:
        lines.append(f"Deciding by least expected cost, expect {figures.estimate(at[EXPECTED_COST].expected)}.")
        advice.append(
            f"Recommended method: {tuning.policy.method}. Cross-validated on the validation rows, over all "
            f"scenarios and r, {EXPECTED_COST} costs {tuning.advantage:.3f} times the threshold."
        )
    return say(*lines, strong=True) + say(*advice, figures.R_MEANS)


def _choices(tuning: Tuning) -> list[Block]:
    view, source = tuning.view, "test cost" if tuning.test else "cross-validated cost"
    labels = [label for label, _, _ in figures.labelled(view)]
    plain, expected = ([c for c in tuning.choices if c.method == method] for method in (THRESHOLD, EXPECTED_COST))
    rows = [
        (*label, _threshold(tuning, c), "–".join(map(tuning.printable, c.band or ())), figures.estimate(c.expected))
        for label, c in zip(labels, plain, strict=True)
    ]
    blocks: list[Block] = [
        Heading("The cheapest threshold on validation, and its cost per message (95% interval)"),
        TextTable(("scenario", "r", "threshold", "nearly as good", source), rows, 2),
    ]
    blocks += say("Thresholds that are nearly as good cost at most 5% more on validation.")
    if expected:
        both = [
            (*label, *(figures.estimate(c.expected) for c in pair))
            for label, *pair in zip(labels, plain, expected, strict=True)
        ]
        blocks += [
            Heading(f"Both methods: {source} per message"),
            TextTable(("scenario", "r", THRESHOLD, EXPECTED_COST), both, 2),
        ]
    return blocks


def _given(tuning: Tuning, given: Sequence[Given], name: str) -> list[Block]:
    def verdict(g: Given) -> str:
        if g.cheapest_from is None:
            r, (_, extra) = min(g.costs.items(), key=lambda item: item[1][1])
            return f"the cheapest for no r; at r = {figures.given(r)} it costs {figures.cost(extra)} more"
        if g.cheapest_from == g.cheapest_to:
            return f"the cheapest only at r = {figures.ratio(g.cheapest_from)}"
        return f"the cheapest {figures.r_range(g.cheapest_from, g.cheapest_to)}"

    rows = [(g.scenario, *(figures.cost(extra, "+") for _, extra in g.costs.values())) for g in given]
    return [
        *say(*(f"{g.scenario}: {name} is {verdict(g)}." for g in given), strong=True),
        Heading(f"What {name} costs above the best, per validation message"),
        TextTable(("scenario", *(f"r = {figures.given(r)}" for r in tuning.view.r)), rows),
    ]


def _rasa(tuning: Tuning) -> list[Block]:
    step = tuning.policy.step(*tuning.view.focus)
    threshold = {"all": "0", "none": "1.1"}.get(step.answers) or _threshold(tuning, step)
    return [
        Heading(f"For the pipeline in Rasa's config.yml ({figures.place(*tuning.view.focus)})"),
        Code(["- name: FallbackClassifier", f"  threshold: {threshold}", "  ambiguity_threshold: 0"]),
        *say("Rasa's results cannot replay the ambiguity rule, so these costs hold only with it at 0."),
    ]


def page(
    tuning: Tuning,
    given: Sequence[Given] = (),
    *,
    why_given: str = "",
    notes: Sequence[str] = (),
    rasa: bool = False,
    everything: bool = False,
) -> list[Block]:
    view, blocks = tuning.view, list[Block]()
    if given:
        threshold = given[0].threshold
        blocks += say(*[why_given] * bool(why_given))
        blocks += _given(
            tuning, given, "handing off all" if threshold is None else f"the threshold {tuning.printable(threshold)}"
        )
    blocks += _lead(tuning) + _choices(tuning)
    for scenario in view.scenarios if everything else view.focus[:1]:
        rows = [(figures.r_range(step.start, end), _threshold(tuning, step)) for step, end in tuning.spans(scenario)]
        blocks += [Heading(f"The cheapest threshold at every r ({scenario})"), TextTable(("range", "threshold"), rows)]
    said = list(notes)
    if tuning.test_repeats_validation:
        said.append("The test rows are the validation rows, so the costs are cross-validated instead.")
    if view.costs.spec.traffic:
        said.append("Thresholds and costs are weighted by traffic.")
    return blocks + (_rasa(tuning) if rasa else []) + figures.footer(view, *said)
