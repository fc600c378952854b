"""A draft and a label set to a `Spec`."""

from fractions import Fraction

from costspec.language.draft import Draft
from costspec.language.labels import LabelSet
from costspec.language.lints import lint
from costspec.language.model import Document, Handoff
from costspec.language.rules import Rulebook
from costspec.language.scalars import Number, without_place
from costspec.language.spec import DEFAULT_CHECKS, DEFAULT_R, GateSettings, Spec
from costspec.language.teams import fill_teams
from costspec.language.vocabulary import Vocabulary, distinct, listed_labels
from costspec.language.words import decimal


def check(draft: Draft, labels: LabelSet | None = None) -> Spec | None:
    """The spec, or None where `draft.report` holds an error.

    `labels` is the outside label set. The caller reads it, also when the spec names its path.
    """
    document = draft.document
    if document is None:
        return None
    vocabulary = _read_vocabulary(draft, document, labels)
    if vocabulary is None:
        return None
    spec = _read_spec(draft, document, vocabulary)
    if vocabulary.complete:
        lint(draft, spec)
    if draft.report.failed:
        return None
    return spec


def _read_vocabulary(draft: Draft, document: Document, labels: LabelSet | None) -> Vocabulary | None:
    """The spec's names and teams; None where there are too many names to go on."""
    if labels is None and isinstance(document.labels, list):
        labels = listed_labels(document.labels)
    if labels is None and not document.teams:
        _report_no_labels(draft)
    vocabulary = Vocabulary(draft, document, labels)
    if vocabulary.report_too_many():
        return None
    vocabulary.require_an_intent()
    teamless: set[str] = set()
    if document.teams:
        teamless = fill_teams(draft, vocabulary, document.teams)
    vocabulary.warn_of_undeclared(already_reported=teamless)
    return vocabulary


def _report_no_labels(draft: Draft) -> None:
    if not draft.damaged("labels") and not draft.damaged("teams"):
        help = 'add "labels:" with a file or a list of names, or add "teams:"'
        draft.report.add("missing-key", draft.root.place, "the spec has no labels and no teams", help)
    draft.damage("labels")


def _read_spec(draft: Draft, document: Document, vocabulary: Vocabulary) -> Spec:
    """Everything that is sound in the document, with the defaults filled in."""
    rulebook = Rulebook(draft, document, vocabulary)
    handoff_costs = _handoff_costs(document.handoff, vocabulary)
    handoff_lines = {("handoff", truth): cost.place.line for truth, cost in handoff_costs.items()}
    return Spec(
        name=_text(document.name),
        description=_text(document.description),
        intents=tuple(vocabulary.intents),
        out_of_scope=tuple(vocabulary.out_of_scope),
        teams={team: tuple(members) for team, members in vocabulary.teams.items()},
        at_risk=rulebook.at_risk,
        handoff_names=tuple(vocabulary.handoff_names),
        handoff_costs={truth: without_place(cost) for truth, cost in handoff_costs.items() if cost != 1},
        price=_price(document.handoff),
        currency=_currency(document.handoff),
        unknown_prediction=str(document.unknown_prediction),
        empty_prediction=str(document.empty_prediction),
        rules=rulebook.rules,
        scenarios=rulebook.scenarios,
        r=_ratios(draft, document.r) or DEFAULT_R,
        traffic=_traffic(draft, document, vocabulary),
        gate=_gate(draft, document, rulebook),
        checks=_checks(document),
        file=draft.report.source.file,
        lines=rulebook.lines | handoff_lines,
    )


def _text(scalar: str | None) -> str | None:
    return str(scalar) if scalar else None


def _handoff_costs(handoff: Handoff | None, vocabulary: Vocabulary) -> dict[str, Number]:
    if handoff is None or handoff.costs is None:
        return {}
    return {str(name): cost for name, cost in handoff.costs.items() if vocabulary.is_truth(name)}


def _price(handoff: Handoff | None) -> Fraction | None:
    if handoff is None or handoff.price is None:
        return None
    return without_place(handoff.price)


def _currency(handoff: Handoff | None) -> str | None:
    if handoff is None:
        return None
    return _text(handoff.currency)


def _ratios(draft: Draft, written: list[Number] | None) -> tuple[Fraction, ...]:
    """The values of r, each once, from the lowest."""
    ratios = distinct(draft.report, written)
    return tuple(sorted(map(without_place, ratios)))


def _traffic(draft: Draft, document: Document, vocabulary: Vocabulary) -> dict[str, Fraction]:
    written = document.traffic or {}
    shares = {str(name): without_place(share) for name, share in written.items() if vocabulary.is_truth(name)}
    if len(shares) == len(written) and not draft.damaged("traffic") and vocabulary.complete:
        _check_traffic_sum(draft, shares, vocabulary)
    return shares


def _check_traffic_sum(draft: Draft, shares: dict[str, Fraction], vocabulary: Vocabulary) -> None:
    total = sum(shares.values(), Fraction(0))
    names_every_truth = len(shares) == len(vocabulary.intents) + len(vocabulary.out_of_scope)
    if names_every_truth and total != 1:
        help = "make it 1, or leave one truth out to take the rest"
    elif not names_every_truth and total >= 1:
        help = "leave a share for the truths not named here"
    else:
        return
    draft.report.add("traffic-sum", draft.key_place("traffic"), f"the shares sum to {decimal(total)}", help)


def _gate(draft: Draft, document: Document, rulebook: Rulebook) -> GateSettings:
    gate = document.gate
    if gate is None:
        return GateSettings(scenarios=tuple(rulebook.scenarios), r=(), margin=Fraction(0))
    scenarios = distinct(draft.report, gate.scenarios)
    if not draft.damaged(draft.scenarios_key):
        for name in scenarios:
            if name not in rulebook.scenarios:
                draft.report.unknown("scenario", name, name.place, list(rulebook.scenarios))
    margin = Fraction(0)
    if gate.margin is not None:
        margin = without_place(gate.margin)
    return GateSettings(
        scenarios=tuple(map(str, scenarios or rulebook.scenarios)),
        r=_ratios(draft, gate.r),
        margin=margin,
    )


def _checks(document: Document) -> dict[str, int]:
    checks = dict(DEFAULT_CHECKS)
    if document.checks is not None:
        for key, fewest in document.checks:
            if fewest is not None:
                checks[key] = int(fewest)
    return checks
