"""A draft and a label set to a `Spec`."""

from fractions import Fraction

from costspec.language.draft import Draft
from costspec.language.labels import LabelSet
from costspec.language.lints import lint
from costspec.language.model import Document
from costspec.language.rules import Rulebook
from costspec.language.scalars import plain
from costspec.language.spec import DEFAULT_CHECKS, DEFAULT_R, GateSettings, Spec
from costspec.language.vocabulary import Vocabulary, distinct
from costspec.language.words import decimal


def check(draft: Draft, labels: LabelSet | None = None) -> Spec | None:
    """The spec, or None where `draft.report` holds an error.

    `labels` is the outside label set. The caller reads it, also when the spec names its path.
    """
    document = draft.document
    if document is None:
        return None
    if labels is None and isinstance(listed := document.labels, list):
        labels = LabelSet(listed, locate=lambda position: listed[position].place)
    if labels is None and not document.teams:
        if not draft.damaged("labels") and not draft.damaged("teams"):
            help = 'add "labels:" with a file or a list of names, or add "teams:"'
            draft.report.add("missing-key", draft.root.place, "the spec has no labels and no teams", help)
        draft.damage("labels")
    names = Vocabulary(draft, document, labels)
    if names.too_many:
        return None
    book = Rulebook(draft, document, names)
    handoff = document.handoff
    costs = {name: cost for name, cost in ((handoff and handoff.costs) or {}).items() if names.is_truth(name)}
    given_checks = {key: int(value) for key, value in document.checks or () if value is not None}
    spec = Spec(
        name=_text(document.name),
        description=_text(document.description),
        intents=tuple(names.intents),
        out_of_scope=tuple(names.out_of_scope),
        teams={team: tuple(members) for team, members in names.teams.items()},
        at_risk=book.at_risk,
        handoff_names=tuple(names.handoff_names),
        handoff_costs={str(name): plain(cost) for name, cost in costs.items() if cost != 1},
        price=plain(handoff.price) if handoff and handoff.price else None,
        currency=_text(handoff.currency) if handoff else None,
        unknown_prediction=str(document.unknown_prediction),
        empty_prediction=str(document.empty_prediction),
        rules=book.rules,
        scenarios=book.scenarios,
        r=tuple(sorted(map(plain, distinct(draft.report, document.r)))) or DEFAULT_R,
        traffic=_traffic(draft, document, names),
        gate=_gate(draft, document, book),
        checks=DEFAULT_CHECKS | given_checks,
        file=draft.report.source.file,
        lines=book.lines | {("handoff", str(name)): cost.place.line for name, cost in costs.items()},
    )
    if names.complete:
        lint(draft, spec)
    return None if draft.report.failed else spec


def _text(scalar: str | None) -> str | None:
    return str(scalar) if scalar else None


def _traffic(draft: Draft, document: Document, names: Vocabulary) -> dict[str, Fraction]:
    written = document.traffic or {}
    shares = {str(name): plain(share) for name, share in written.items() if names.is_truth(name)}
    if len(shares) < len(written) or draft.damaged("traffic") or not names.complete:
        return shares
    total = sum(shares.values(), Fraction(0))
    others = len(names.intents) + len(names.out_of_scope) - len(shares)
    if total >= 1 if others else total != 1:
        help = (
            "leave a share for the truths not named here"
            if others
            else "make it 1, or leave one truth out to take the rest"
        )
        draft.report.add("traffic-sum", draft.key_place("traffic"), f"the shares sum to {decimal(total)}", help)
    return shares


def _gate(draft: Draft, document: Document, book: Rulebook) -> GateSettings:
    gate = document.gate
    if gate is None:
        return GateSettings(scenarios=tuple(book.scenarios), r=(), margin=Fraction(0))
    scenarios = distinct(draft.report, gate.scenarios)
    in_doubt = draft.damaged("scenarios") if "scenarios" in draft.root else draft.damaged("severity")
    for name in scenarios:
        if name not in book.scenarios and not in_doubt:
            draft.report.unknown("scenario", name, name.place, list(book.scenarios))
    return GateSettings(
        scenarios=tuple(map(str, scenarios or book.scenarios)),
        r=tuple(sorted(map(plain, distinct(draft.report, gate.r)))),
        margin=plain(gate.margin) if gate.margin else Fraction(0),
    )
