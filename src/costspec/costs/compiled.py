"""The compiled cost table."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from operator import mul

import numpy as np
from numpy.typing import NDArray

from costspec.costs.arrays import ExactArray, Flags, Floats, Ints
from costspec.costs.canonical import content_of, fingerprint_of
from costspec.costs.exact import Real, exact, to_float
from costspec.costs.naming import Naming
from costspec.errors import InputError
from costspec.language.rows import ONE, SeverityRows
from costspec.language.spec import ByPairs, Rule, Spec, WithinTeam
from costspec.language.words import quote, quoted

ZERO = Fraction(0)
_BLOCK = 1 << 20


class Costs:
    """What each decision costs for each truth: `fixed + r × severity`.

    Truths and decisions are indices here. Past the last decision stands `invented`, an answer that
    names no intent. Past the last truth stands an out-of-scope truth that no rule names.
    """

    def __init__(self, spec: Spec, *, locked: bool = False) -> None:
        self.spec = spec
        self.locked = locked
        self.truths = spec.truths
        self.decisions = (*spec.intents, spec.handoff_names[0])
        self.scenarios = tuple(spec.scenarios)
        self.r = tuple(map(float, spec.r))
        self.handoff = len(spec.intents)
        self.invented = self.handoff + 1
        self.naming = Naming(spec)
        self._sides: dict[frozenset[str], Flags] = {}
        self._pairs: dict[str, tuple[Ints, ExactArray]] = {}
        self._worst: dict[str, tuple[Floats, Ints]] = {}

    def __repr__(self) -> str:
        return f"<Costs {len(self.truths)} × {len(self.decisions)}, scenarios {list(self.scenarios)}>"

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(content_of(self.spec))

    def scenario(self, name: str | None) -> str:
        """The name, checked. It may be left out where the spec has one scenario."""
        if name is None and len(self.scenarios) == 1:
            return self.scenarios[0]
        if name is None or name not in self.spec.scenarios:
            problem = "name a scenario" if name is None else f"no scenario is named {quote(str(name))}"
            raise InputError(f"{problem}; the spec has {quoted(self.scenarios, 12)}")
        return name

    def matrix(
        self, scenario: str | None = None, r: Real = 1, *, classes: Iterable[object] | None = None
    ) -> NDArray[np.float64]:
        """Truths × decisions; or, with `classes`, a row and a column for each, then the hand-off."""
        fixed, severity = self.dense(self.scenario(scenario), exact(r), classes)
        severity += fixed
        return severity

    def dense(
        self, scenario: str, r: Fraction = ONE, classes: Iterable[object] | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The two parts of the matrix: `fixed`, and `r × severity`."""
        rows, columns = np.arange(len(self.truths)), np.arange(len(self.decisions))
        if classes is not None:
            names = self.naming.classes(classes)
            rows = np.array([self.naming.truths.get(name, len(self.truths)) for name in names], np.intp)
            columns = np.array([*(self.naming.decisions[name] for name in names), self.handoff])
        fixed, severity = np.zeros((len(rows), len(columns))), np.empty((len(rows), len(columns)))
        fixed[:, columns == self.handoff] = self.handoff_costs.floats()[rows, None]
        step = max(_BLOCK // len(columns), 1)
        for start in range(0, len(rows), step):
            block = slice(start, start + step)
            severity[block] = self.severity(scenario, rows[block, None], columns).floats(r)
        return fixed, severity

    @cached_property
    def handoff_costs(self) -> ExactArray:
        """By truth."""
        return ExactArray.of([*(self.spec.handoff_costs.get(name, ONE) for name in self.truths), ONE])

    def fixed(self, truth: Ints, decision: Ints) -> ExactArray:
        codes, values = self.handoff_costs
        return ExactArray((codes[truth] + 1) * (decision == self.handoff), [ZERO, *values])

    def is_wrong(self, truth: Ints, decision: Ints) -> Flags:
        wrong: Flags = (decision != self.handoff) & ((decision != truth) | (decision == self.invented))
        return wrong

    def severity(self, scenario: str, truth: Ints, decision: Ints) -> ExactArray:
        """The severity of each (truth, decision), with broadcasting: 0 unless the answer is wrong."""
        factors = (self.multiplier(*use, truth, decision) for use in self.spec.scenarios[scenario].items())
        product = next(factors, ExactArray(np.zeros((), np.intp), [ONE]))
        for factor in factors:
            product = product.combine(factor, mul)
        return ExactArray((product.codes + 1) * self.is_wrong(truth, decision), [ZERO, *product.values])

    def multiplier(self, rule_name: str, rule: Rule, truth: Ints, decision: Ints) -> ExactArray:
        """What one rule multiplies a wrong answer by. The code is 0 where it does not match."""
        if isinstance(rule, ByPairs):
            keys, multipliers = self._pairs_of(rule_name, rule)
            wanted = truth.astype(np.int64) * (self.invented + 1) + decision
            found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            return ExactArray((multipliers.codes[found] + 1) * (keys[found] == wanted), [ONE, *multipliers.values])
        matches = np.ones((), np.bool_)
        if isinstance(rule, WithinTeam):
            matches = (self.teams[truth] == self.teams[decision]) & (decision < self.handoff)
            return ExactArray(matches.astype(np.intp), [ONE, rule.times])
        if rule.truths is not None:
            matches = matches & self._side(rule.truths)[truth]
        if rule.answers is not None:
            matches = matches & self._side(rule.answers)[decision]
        return ExactArray(matches.astype(np.intp), [ONE, rule.times])

    @cached_property
    def teams(self) -> Ints:
        """Each truth's team, by its position in the spec; one more than the last where it has none."""
        teams = np.full(len(self.truths) + 2, len(self.spec.teams))
        for position, members in enumerate(self.spec.teams.values()):
            teams[[self.naming.truths[name] for name in members]] = position
        return teams

    @cached_property
    def at_risk(self) -> Flags:
        return self._side(frozenset(self.spec.at_risk))

    def _side(self, names: frozenset[str]) -> Flags:
        if names not in self._sides:
            self._sides[names] = side = np.zeros(len(self.truths) + 2, np.bool_)
            side[[self.naming.truths[name] for name in names]] = True
        return self._sides[names]

    def _pairs_of(self, rule: str, listed: ByPairs) -> tuple[Ints, ExactArray]:
        if rule not in self._pairs:
            index = self.naming.truths
            cells = sorted(
                (index[truth] * (self.invented + 1) + index[answer], times)
                for truth, answers in listed.pairs.items()
                for answer, times in answers.items()
            )
            self._pairs[rule] = np.array([key for key, _ in cells]), ExactArray.of([times for _, times in cells])
        return self._pairs[rule]

    def worst(self, scenario: str) -> tuple[Floats, Ints]:
        """Each truth's highest severity, and an answer that has it."""
        if scenario not in self._worst:
            self._worst[scenario] = self._find_worst(scenario)
        return self._worst[scenario]

    def _find_worst(self, scenario: str) -> tuple[Floats, Ints]:
        rows, index = SeverityRows(self.spec), self.naming.truths
        severity, answer = np.zeros(len(self.truths)), np.full(len(self.truths), self.invented)

        def record(truths: list[str], worst: tuple[Fraction, str | None]) -> None:
            positions = [index[truth] for truth in truths]
            severity[positions], answer[positions] = (to_float(worst[0]), index.get(worst[1] or "", self.invented))

        for kind in rows.kinds():
            shared = max((rows.worst(truth, scenario) for truth in kind[:2]), key=lambda worst: worst[0])
            record(kind, shared)
            if shared[1] in kind:  # for that one truth, this answer is the right one
                record([shared[1]], rows.worst(shared[1], scenario))
        if "wrong" in (self.spec.unknown_prediction, self.spec.empty_prediction):
            invented = self.severity(scenario, np.arange(len(self.truths)), np.array(self.invented)).floats()
            answer[invented > severity] = self.invented
            np.maximum(severity, invented, out=severity)
        return severity, answer

    def answer_name(self, decision: int) -> str:
        return "(no such intent)" if decision == self.invented else self.decisions[decision]
