"""Questions about a whole matrix, answered without building it.

A row maps each severity to the set of answers that have it, as a bit mask. With intents a, b, c
and a rule that triples (a, c), the row of a is {1: 0b010, 3: 0b100}. Truths that the same rules
match have the same row but for their own cell, so 20,000 labels need only a few rows.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction

from costspec.language.spec import Spec

Row = dict[Fraction, int]
ONE = Fraction(1)


class SeverityRows:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._position = {name: position for position, name in enumerate(spec.intents)}
        self.everything = (1 << len(spec.intents)) - 1
        self._teams = {team: self._mask(members) for team, members in spec.teams.items()}
        self._answers = {
            name: self.everything if rule.answers is None else self._mask(rule.answers)
            for name, rule in spec.rules.items()
        }
        self._general = [name for name, rule in spec.rules.items() if rule.truths is None and not rule.pairs]
        self._particular: dict[str, list[str]] = defaultdict(list)
        for name, rule in spec.rules.items():
            for truth in rule.pairs or rule.truths or ():
                self._particular[truth].append(name)

    def _mask(self, names: Iterable[str]) -> int:
        return sum(1 << self._position[name] for name in names if name in self._position)

    def rules_for(self, truth: str) -> list[str]:
        return self._general + self._particular.get(truth, [])

    def kinds(self) -> list[list[str]]:
        """The truths, grouped so that a group's rows differ only in each truth's own cell."""
        groups: dict[object, list[str]] = defaultdict(list)
        paired = {truth for rule in self._spec.rules.values() for truth in rule.pairs}
        for truth in self._spec.truths:
            kind = (self._spec.team_of.get(truth), *self._particular.get(truth, ()))
            groups[truth if truth in paired else kind].append(truth)
        return list(groups.values())

    def samples(self) -> list[str]:
        """Truths whose rows show every cell there is: two of a kind cover each other's own cell."""
        return [truth for kind in self.kinds() for truth in kind[:2]]

    def wrong_answers(self, truth: str) -> int:
        return self.everything & ~self._mask([truth])

    def matches(self, rule_name: str, truth: str, times: Fraction | None) -> Iterator[tuple[Fraction, int]]:
        """The multipliers that one of `rules_for(truth)` gives, each with its answers."""
        rule = self._spec.rules[rule_name]
        if times is None:
            yield from ((by, self._mask([answer])) for answer, by in rule.pairs.get(truth, {}).items())
        elif rule.same_team:
            yield times, self._teams.get(self._spec.team_of.get(truth, ""), 0)
        else:
            yield times, self._answers[rule_name]

    def row(self, truth: str, scenario: str) -> Row:
        uses = self._spec.scenarios[scenario]
        row = {ONE: wrong} if (wrong := self.wrong_answers(truth)) else {}
        for name in self.rules_for(truth):
            if name in uses:
                row = _multiply(row, list(self.matches(name, truth, uses[name])))
        return row

    def worst(self, truth: str, scenario: str) -> tuple[Fraction, str | None]:
        """The highest severity in a row, and the first answer that has it."""
        row = self.row(truth, scenario)
        if not row:
            return Fraction(0), None
        severity, answers = max(row.items())
        return severity, self._spec.intents[(answers & -answers).bit_length() - 1]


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
