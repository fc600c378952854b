"""The rules and scenarios of a spec, resolved against its names."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from costspec.language.draft import Draft
from costspec.language.model import Document, PairsRule, Severity, SidesRule, TeamReference
from costspec.language.nodes import Scalar
from costspec.language.scalars import Number, plain
from costspec.language.spec import ByPairs, BySides, Rule, Scenario, WithinTeam
from costspec.language.vocabulary import Vocabulary, distinct
from costspec.language.words import quote


class Rulebook:
    """A rule or scenario with a fault is marked as damaged in the draft, so that no warning follows."""

    def __init__(self, draft: Draft, document: Document, names: Vocabulary) -> None:
        self._draft, self._report, self._names = draft, draft.report, names
        self.lines: dict[tuple[str, ...], int] = {}
        listed = distinct(self._report, document.at_risk)
        self.at_risk = tuple(str(name) for name in listed if names.is_truth(name))
        if len(self.at_risk) < len(listed):
            draft.damage("at_risk")
        self.rules = self._read_rules(document.severity) if document.severity else {}
        if listed and "at_risk" not in self.rules and not draft.damaged("severity"):
            message = "no rule uses this list, so it changes no cost"
            help = 'add its multiplier, as in "severity: {at_risk: 5}"'
            self._report.add("list-without-rule", draft.key_place("at_risk"), message, help)
        if document.scenarios:
            self.scenarios = {str(name): self._read_scenario(name, v) for name, v in document.scenarios.items()}
        else:
            self.scenarios = self._default_scenarios()

    def _number(self, number: Number, *path: str) -> Fraction:
        self.lines[tuple(map(str, path))] = number.place.line
        return plain(number)

    def _read_rules(self, severity: Severity) -> dict[str, Rule]:
        rules: dict[str, Rule] = {}
        if severity.at_risk is not None:
            times = self._number(severity.at_risk, "severity", "at_risk")
            rules["at_risk"] = BySides(times=times, truths=frozenset(self.at_risk))
            self._require("at_risk", "at_risk", bool(self.at_risk), "at_risk: [a, b]")
        if severity.same_team is not None:
            times = self._number(severity.same_team, "severity", "same_team")
            rules["same_team"] = WithinTeam(times=times)
            self._require("same_team", "teams", bool(self._names.teams), "teams: {cards: [a, b]}")
        for name, rule in (severity.model_extra or {}).items():
            own = self._pairs_rule(name, rule) if isinstance(rule, PairsRule) else self._sides_rule(name, rule)
            rules[str(name)] = own
        return dict(sorted(rules.items(), key=lambda item: self._draft.key_place("severity", item[0])[1:]))

    def _require(self, rule: str, key: str, present: bool, example: str) -> None:
        if not present and not self._draft.damaged(key):
            message = f"the rule {quote(rule)} needs the list {quote(key)}"
            help = f'add "{example}" at the top level, or remove the rule'
            self._report.add("rule-without-list", self._draft.key_place("severity", rule), message, help)
        if not present or self._draft.damaged(key):
            self._draft.damage("severity", rule)

    def _sides_rule(self, name: str, rule: SidesRule) -> Rule:
        return BySides(
            times=self._number(rule.times, "severity", name),
            truths=self._side(name, rule.truth, self._names.is_truth),
            answers=self._side(name, rule.answer, self._names.is_answer),
        )

    def _side(
        self, rule: str, members: list[Scalar | TeamReference] | None, fits: Callable[[Scalar], bool]
    ) -> frozenset[str] | None:
        if members is None:
            return None
        names = distinct(self._report, (member for member in members if isinstance(member, Scalar)))
        teams = distinct(self._report, (member.team for member in members if not isinstance(member, Scalar)))
        found = {str(name) for name in names if fits(name)}
        sound = len(found) == len(names)
        for team in teams:
            if team not in self._names.teams and not self._draft.damaged("teams", team):
                self._report.unknown("team", team, team.place, list(self._names.teams))
            sound &= team in self._names.teams and not self._draft.damaged("teams")
            found.update(self._names.teams.get(team, ()))
        if not sound:
            self._draft.damage("severity", rule)
        return frozenset(found)

    def _pairs_rule(self, name: str, rule: PairsRule) -> Rule:
        pairs: dict[str, dict[str, Fraction]] = {}
        for truth, answers in rule.pairs.items():
            known = self._names.is_truth(truth)
            for answer, times in answers.items():
                if answer == truth and answer not in self._names.out_of_scope:
                    message = f"answering {quote(truth)} with itself is right, and always costs 0"
                    self._report.add("self-pair", answer.place, message, "name another answer, or remove it")
                elif self._names.is_answer(answer) and known:
                    number = self._number(times, "severity", name, truth, answer)
                    pairs.setdefault(str(truth), {})[str(answer)] = number
                    continue
                self._draft.damage("severity", name)
        return ByPairs(pairs=pairs)

    def _read_scenario(self, scenario: str, written: list[Scalar] | dict[Scalar, Number]) -> Scenario:
        rules: dict[str, Rule] = {}
        for name in distinct(self._report, written):
            if name not in self.rules:
                self._draft.damage("scenarios", scenario)
                if not self._draft.damaged("severity", name):
                    meant = self._report.unknown("rule", name, name.place, list(self.rules))
                    if meant:
                        rules[meant] = self.rules[meant]
            elif isinstance(written, dict):
                rules[str(name)] = self._at_multiplier(scenario, name, written[name])
            else:
                rules[str(name)] = self.rules[name]
        return rules

    def _at_multiplier(self, scenario: str, name: Scalar, times: Number) -> Rule:
        rule = self.rules[name]
        if isinstance(rule, ByPairs):
            message = f"{quote(name)} has a multiplier for each pair, so it cannot take one here"
            help = "name the scenario's rules in a list, or write a second pairs rule"
            self._report.add("pairs-multiplier", name.place, message, help)
            self._draft.damage("scenarios", scenario)
            return rule
        return replace(rule, times=self._number(times, "scenarios", scenario, name))

    def _default_scenarios(self) -> dict[str, Scenario]:
        together: dict[str, Scenario] = {}
        if len(self.rules) > 1:
            together["all"] = self.rules
        for name in ("uniform", *together):
            if name in self.rules and not self._draft.damaged("scenarios"):
                message = f"{quote(name)} is the name of a default scenario"
                help = "rename the rule, or write the scenarios out"
                self._report.add("reserved-name", self._draft.key_place("severity", name), message, help)
                self._draft.damage("severity", name)
        return {"uniform": {}, **{name: {name: rule} for name, rule in self.rules.items()}, **together}
