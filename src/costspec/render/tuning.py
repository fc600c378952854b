"""The page of `tune`, and of a policy that was loaded."""

from collections.abc import Iterable, Mapping

from costspec.costs.exact import Point
from costspec.evaluation.selection import Selection
from costspec.evaluation.steps import Step, step_at, with_ends
from costspec.language.words import listing
from costspec.policies.appraisal import Choice, TuningFindings
from costspec.policies.fitted import FittedMethods
from costspec.policies.reverse import AskedInScenario, AskedThreshold
from costspec.render import figures
from costspec.render.blocks import Block, Code, Heading, TextTable, say
from costspec.render.footer import columns_note, footer
from costspec.render.read_by import read_by_table


def _threshold(step: Step | Choice, printable: Mapping[float, str]) -> str:
    if step.answers == "some" and step.threshold is not None:
        return printable.get(step.threshold, repr(step.threshold))
    return "answer all" if step.answers == "all" else "hand off all"


def _choices_at(findings: TuningFindings, point: Point) -> list[Choice]:
    """One for each method, the baseline's first."""
    return [choice for choice in findings.choices if (choice.scenario, choice.r) == point]


def _overlap(findings: TuningFindings) -> list[Block]:
    if findings.overlap is None:
        return []
    messages, evidence = findings.overlap
    return say(
        f"The test set is not held out: {messages:,} of its messages are in the validation set too, with the same "
        f"{evidence}. So the costs to expect are cross-validated on the validation set. To use the test set, remove "
        "those messages from one of the two."
    )


def _lead(findings: TuningFindings) -> list[Block]:
    fitted = findings.fitted
    baseline, *others = _choices_at(findings, findings.selection.focus)
    action = _threshold(baseline, findings.printable)
    if baseline.answers == "some":
        action = f"answer from a confidence of {action}"
    lines = [
        f"For {figures.place(findings.selection.focus)}: {action}.",
        f"Expect {figures.estimate(baseline.expected)} hand-offs per message.",
    ]
    comparisons = []
    for choice in others:
        lines.append(
            f"Deciding by {fitted.methods[choice.method].in_words}, expect {figures.estimate(choice.expected)}."
        )
        relative = findings.relative_costs[choice.method]
        comparisons.append(f"{choice.method} costs {relative:.3f} times the {baseline.method}")
    advice = []
    if comparisons:
        advice.append(
            f"Recommended method: {fitted.recommended.name}. Cross-validated on the validation rows, over all "
            f"scenarios and r, {listing(comparisons)}."
        )
    if findings.units is not None:
        advice.append(f"{'Test' if findings.from_test else 'Validation'}: {figures.units_note(findings.units)}.")
    return say(*lines, strong=True) + _overlap(findings) + say(*advice, figures.R_MEANS)


def _choices(findings: TuningFindings) -> list[Block]:
    source = "test cost" if findings.from_test else "cross-validated cost"
    thresholds = []
    by_method = []
    for point in findings.selection.points:
        label = figures.row_label(findings.selection, point)
        choices = _choices_at(findings, point)
        costs = [figures.estimate(choice.expected) for choice in choices]
        band = "–".join(findings.printable[edge] for edge in choices[0].band or ())
        thresholds.append((*label, _threshold(choices[0], findings.printable), band, costs[0]))
        by_method.append((*label, *costs))
    blocks: list[Block] = [
        Heading("The cheapest threshold on validation, and its cost per message (95% interval)"),
        TextTable(("scenario", "r", "threshold", "nearly as good", source), thresholds, 2),
        *say("Thresholds that are nearly as good cost at most 5% more on validation."),
    ]
    if len(findings.fitted.methods) > 1:
        blocks.append(Heading(f"Each method: {source} per message"))
        blocks.append(TextTable(("scenario", "r", *findings.fitted.methods), by_method, 2))
    return blocks


def _where_cheapest(asked: AskedInScenario) -> str:
    if asked.cheapest is None:
        r, cost = min(asked.costs.items(), key=lambda item: item[1].above_best)
        return f"the cheapest for no r; at r = {figures.written(r)} it costs {figures.cost(cost.above_best)} more"
    start, end = asked.cheapest
    if start == end:
        return f"the cheapest only at r = {figures.ratio(start)}"
    return f"the cheapest {figures.r_range(start, end)}"


def _asked(findings: TuningFindings, asked: AskedThreshold) -> list[Block]:
    if asked.threshold is None:
        name = "handing off all"
        which = "No threshold gets"
    else:
        name = f"the threshold {findings.printable[asked.threshold]}"
        which = f"{findings.printable[asked.threshold]} is the lowest threshold that gets"
    blocks = []
    if asked.accuracy is not None:
        blocks += say(f"{which} {asked.accuracy:.1%} of its answers right on validation.")
    rows = [
        (each.scenario, *(figures.cost(cost.above_best, "+") for cost in each.costs.values()))
        for each in asked.scenarios
    ]
    return [
        *blocks,
        *say(*(f"{each.scenario}: {name} is {_where_cheapest(each)}." for each in asked.scenarios), strong=True),
        Heading(f"What {name} costs above the best, per validation message"),
        TextTable(("scenario", *(f"r = {figures.written(r)}" for r in findings.selection.r)), rows),
    ]


def _steps(fitted: FittedMethods, scenarios: Iterable[str], printable: Mapping[float, str]) -> list[Block]:
    blocks: list[Block] = []
    for scenario in scenarios:
        spans = with_ends(fitted.baseline.steps(scenario))
        rows = [(figures.r_range(step.start, end), _threshold(step, printable)) for step, end in spans]
        blocks += [Heading(f"The cheapest threshold at every r ({scenario})"), TextTable(("range", "threshold"), rows)]
    return blocks


def _rasa(findings: TuningFindings) -> list[Block]:
    focus = findings.selection.focus
    step = step_at(findings.fitted.baseline.steps(focus.scenario), focus.r)
    threshold = {"all": "0", "none": "1.1"}.get(step.answers) or _threshold(step, findings.printable)
    return [
        Heading(f"For the pipeline in Rasa's config.yml ({figures.place(focus)})"),
        Code(["- name: FallbackClassifier", f"  threshold: {threshold}", "  ambiguity_threshold: 0"]),
        *say("Rasa's results cannot replay the ambiguity rule, so these costs hold only with it at 0."),
    ]


def page(findings: TuningFindings, *, everything: bool) -> list[Block]:
    """The threshold to ship, what to expect of it, and how it moves with r."""
    selection = findings.selection
    blocks = [] if findings.asked is None else _asked(findings, findings.asked)
    blocks += _lead(findings) + _choices(findings)
    scenarios = selection.scenarios if everything else [selection.focus.scenario]
    blocks += _steps(findings.fitted, scenarios, findings.printable)
    blocks += read_by_table(findings.read_by)
    if findings.for_rasa:
        blocks += _rasa(findings)
    notes = [*(f"Validation: {note}." for note in findings.notes), *columns_note(findings.columns)]
    if selection.costs.spec.traffic:
        notes.append("Thresholds and costs are weighted by traffic.")
    return blocks + footer(selection, *notes)


def policy_page(selection: Selection, fitted: FittedMethods) -> list[Block]:
    """What a policy knows without the data that it was tuned on."""
    return [
        *say(f"This policy decides by {fitted.recommended.in_words}.", strong=True),
        *say(figures.R_MEANS),
        *_steps(fitted, selection.scenarios, {}),
        *footer(selection),
    ]
