"""Renamed and merged names. The old spec is given the new names first, so that only real changes are left."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from costspec.costs.changes.traits import Traits
from costspec.language.spec import ByPairs, BySides, Rule, Spec, WithinTeam
from costspec.language.words import listing, yaml_name

Value = TypeVar("Value")


def follow_renames(old: Spec, new: Spec) -> tuple[Spec, list[str]]:
    """The old spec under the new one's names, and a sentence for each name that changed."""
    sentences: list[str] = []
    if targets := _aliased(old, new):
        old, sentences = _follow_aliases(old, new, targets)
    gone = {*old.intents} - {*new.intents}
    come = {*new.intents} - {*old.intents}
    if len(gone) != 1 or len(come) != 1:
        return old, sentences
    before = gone.pop()
    after = come.pop()
    if before in _every_name(new) or after in _every_name(old):
        return old, sentences
    renamed = _Renaming({before: after}).spec(old)
    if Traits(renamed, new).differing(after, after) or old.traffic.get(before) != new.traffic.get(after):
        return old, sentences
    alias = f"{yaml_name(before)}: {yaml_name(after)}"
    return renamed, [
        *sentences,
        f"{after} is now an intent",
        f"{before} is no longer an intent",
        f"this looks like a rename: if it is one, write aliases: {{{alias}}}, so that data with the old name is read",
    ]


def _every_name(spec: Spec) -> set[str]:
    return {*spec.truths, *spec.handoff_names, *(spec.aliases or ())}


def _aliased(old: Spec, new: Spec) -> dict[str, str]:
    """Each old name that is now an alias of a name of its own kind, with that name."""
    targets: dict[str, str] = {}
    for before, after in ((old.intents, new.intents), (old.out_of_scope, new.out_of_scope)):
        # A name that was of another kind has changes of its own to show.
        heirs = {*after} - ({*old.truths} - {*before})
        targets |= {name: target for name in before if (target := (new.aliases or {}).get(name)) in heirs}
    return dict(sorted(targets.items()))


def _follow_aliases(old: Spec, new: Spec, targets: Mapping[str, str]) -> tuple[Spec, list[str]]:
    sources: dict[str, list[str]] = defaultdict(list)
    for name, target in targets.items():
        sources[target].append(name)
    # A name that is new takes the place of the first name that it replaces. All other names just go.
    existing = {*old.truths}
    heirs = {names[0]: target for target, names in sources.items() if target not in existing}
    merged = {name: target for name, target in targets.items() if name not in heirs}
    renamed = _Renaming(heirs).spec(old)
    traits = Traits(renamed, new)
    sentences = []
    for name, target in targets.items():
        if name in heirs and len(sources[target]) == 1:
            sentences.append(f"{name} is renamed to {target}")
        elif name in merged and (differing := traits.differing(name, target)):
            sentences.append(f"{name} is merged into {target}, which changes its {listing(differing)}")
        else:
            sentences.append(f"{name} is merged into {target}")
    followed = _Renaming(merged, merging=True).spec(renamed)
    return replace(followed, aliases={**(followed.aliases or {}), **targets}), sentences


class _Renaming:
    """Puts new names in the place of old ones. In a merge the old names go, and only their traffic is passed on."""

    def __init__(self, targets: Mapping[str, str], *, merging: bool = False) -> None:
        self._targets = targets
        self._gone = targets if merging else {}

    def _name(self, name: str) -> str:
        return self._targets.get(name, name)

    def _names(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(self._name(name) for name in names if name not in self._gone)

    def _side(self, names: frozenset[str] | None) -> frozenset[str] | None:
        if names is None or names.isdisjoint(self._targets):
            return names
        return frozenset(self._names(names))

    def _keys(self, values: Mapping[str, Value]) -> dict[str, Value]:
        return {self._name(name): value for name, value in values.items() if name not in self._gone}

    def _rule(self, rule: Rule) -> Rule:
        match rule:
            case BySides():
                return replace(rule, truths=self._side(rule.truths), answers=self._side(rule.answers))
            case WithinTeam():
                return rule
            case ByPairs():
                pairs = {truth: self._keys(row) for truth, row in self._keys(rule.pairs).items()}
                return ByPairs(pairs={truth: row for truth, row in pairs.items() if row})

    def spec(self, spec: Spec) -> Spec:
        traffic: dict[str, Fraction] = defaultdict(Fraction)
        for truth, share in spec.traffic.items():
            traffic[self._name(truth)] += share
        blocks = [
            replace(block, truths=self._side(block.truths), answers=self._side(block.answers))
            for block in spec.fixed or ()
        ]
        aliases = {alias: self._name(name) for alias, name in (spec.aliases or {}).items()}
        return replace(
            spec,
            intents=self._names(spec.intents),
            out_of_scope=self._names(spec.out_of_scope),
            teams={team: self._names(members) for team, members in spec.teams.items()},
            at_risk=self._names(spec.at_risk),
            handoff_costs=self._keys(spec.handoff_costs),
            rules={name: self._rule(rule) for name, rule in spec.rules.items()},
            scenarios={
                scenario: {name: self._rule(rule) for name, rule in rules.items()}
                for scenario, rules in spec.scenarios.items()
            },
            traffic=dict(traffic),
            fixed=tuple(block for block in blocks if frozenset() not in (block.truths, block.answers)),
            # An alias that has become the name again is none.
            aliases={alias: name for alias, name in aliases.items() if alias != name},
            gate_protect=self._names(spec.gate_protect or ()),
        )
