"""Questions about a whole matrix, answered without building it.

A row maps each severity to the set of answers that have it, as a bit mask. With intents a, b, c
and a rule that triples (a, c), the row of a is {1: 0b010, 3: 0b100}. Truths that the same rules
match have the same row but for their own cell, so 20,000 labels need only a few rows.
"""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from costspec.language.spec import ByPairs, BySides, Rule, Spec, WithinTeam

Row = dict[Fraction, int]
ONE = Fraction(1)


def named_truths(rule: Rule) -> Iterable[str] | None:
    """The only truths that a rule can match; None where it can match any."""
    match rule:
        case BySides():
            return rule.truths
        case WithinTeam():
            return None
        case ByPairs():
            return rule.pairs


class SeverityRows:
    """The rows of a spec's severities, one truth at a time."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._position = {name: position for position, name in enumerate(spec.intents)}
        self._everything = (1 << len(spec.intents)) - 1
        self._teams = {team: self._mask(members) for team, members in spec.teams.items()}
        self._sides: dict[frozenset[str] | None, int] = {None: self._everything}
        self._general: list[str] = []
        self._particular: dict[str, list[str]] = defaultdict(list)
        for name, rule in spec.rules.items():
            truths = named_truths(rule)
            if truths is None:
                self._general.append(name)
            for truth in truths or ():
                self._particular[truth].append(name)
            if isinstance(rule, BySides) and rule.answers is not None:
                self._sides[rule.answers] = self._mask(rule.answers)

    def _mask(self, names: Iterable[str]) -> int:
        return sum(1 << self._position[name] for name in names if name in self._position)

    def rules_for(self, truth: str) -> list[str]:
        """The names of the rules that can match this truth."""
        return self._general + self._particular.get(truth, [])

    def kinds(self) -> list[list[str]]:
        """The truths, grouped so that a group's rows differ only in each truth's own cell."""
        groups: dict[object, list[str]] = defaultdict(list)
        paired = {truth for rule in self._spec.rules.values() if isinstance(rule, ByPairs) for truth in rule.pairs}
        for truth in self._spec.truths:
            kind = (self._spec.team_of.get(truth), *self._particular.get(truth, ()))
            groups[truth if truth in paired else kind].append(truth)
        return list(groups.values())

    def samples(self) -> list[str]:
        """Truths whose rows show every cell there is: two of a kind cover each other's own cell."""
        return [truth for kind in self.kinds() for truth in kind[:2]]

    def wrong_answers(self, truth: str) -> int:
        """Every intent but the truth itself."""
        return self._everything & ~self._mask([truth])

    def matches(self, rule: Rule, truth: str) -> list[tuple[Fraction, int]]:
        """The multipliers that one of `rules_for(truth)` gives, each with its answers."""
        match rule:
            case BySides():
                return [(rule.times, self._sides[rule.answers])]
            case WithinTeam():
                return [(rule.times, self._teams.get(self._spec.team_of.get(truth, ""), 0))]
            case ByPairs():
                return [(times, self._mask([answer])) for answer, times in rule.pairs.get(truth, {}).items()]

    def row(self, truth: str, scenario: str) -> Row:
        """The wrong answers to one truth, by their severity."""
        wrong = self.wrong_answers(truth)
        if not wrong:
            return {}
        rules = self._spec.scenarios[scenario]
        row = {ONE: wrong}
        for name in self.rules_for(truth):
            if name in rules:
                row = _multiply(row, self.matches(rules[name], truth))
        return row

    def worst(self, truth: str, scenario: str) -> tuple[Fraction, str | None]:
        """The highest severity in a row, and the first answer that has it."""
        row = self.row(truth, scenario)
        if not row:
            return Fraction(0), None
        severity, answers = max(row.items())
        lowest_bit = answers & -answers
        return severity, self._spec.intents[lowest_bit.bit_length() - 1]


def _multiply(row: Row, matches: list[tuple[Fraction, int]]) -> Row:
    product: Row = defaultdict(int)
    for severity, answers in row.items():
        for times, matched in matches:
            if both := answers & matched:
                product[severity * times] |= both
                answers ^= both
        if answers:
            product[severity] |= answers
    return product
