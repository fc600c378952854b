"""One system's counts, and everything that follows from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Flags, Floats, Ints
from costspec.costs.compiled import Costs
from costspec.costs.exact import Line, Real, exact, to_float
from costspec.data.grouping import sum_by
from costspec.evaluation.counts import Counts, Mix
from costspec.evaluation.intervals import EXTRA_ROW, Draws, Estimate, Proportion, draw, draws_for
from costspec.evaluation.messages import Messages
from costspec.evaluation.sample import Sample
from costspec.language.words import quote


@dataclass(frozen=True, kw_only=True)
class About:
    """What a system is, apart from its counts."""

    name: str
    threshold: float | None = None
    # The system's own price per message, in hand-offs.
    price: Fraction = Fraction(0)
    columns: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Intent(NamedTuple):
    name: str
    at_risk: bool
    precision: Proportion
    recall: Proportion

    @property
    def support(self) -> int:
        return self.recall.total

    @property
    def f1(self) -> float | None:
        return Proportion(2 * self.recall.hits, self.recall.total + self.precision.total).value


class Confusion(NamedTuple):
    truth: str
    answer: str
    messages: int
    severity: float
    # Its part of the cost per message.
    cost: float


class TeamCost(NamedTuple):
    team: str
    messages: int
    wrong: int
    handed: int
    cost: float


class Unseen(NamedTuple):
    """A mistake worse than any that occurred, which the upper bound allows for."""

    truth: str
    answer: str
    severity: float


def team_names(costs: Costs) -> list[str]:
    """By `costs.teams`."""
    return [*costs.spec.teams, "(out of scope)"] if costs.spec.teams else []


class Score:
    """Costs are per message and weighted by `traffic`. Counts and proportions are never weighted."""

    def __init__(self, messages: Messages, decision: Ints, about: About, mix: Mix | None = None) -> None:
        self.costs, self.about, self.name = messages.costs, about, about.name
        self.unknown, self.empty = messages.unknown, messages.empty
        self.counts = Counts.of(self.costs, messages.truth, [decision], messages.count)
        self._truth, (self._decision,), self._number = self.counts
        self.mix = mix or Mix(self.costs, self._truth, self._number, messages.rows.origin)
        self._wrong = self.costs.is_wrong(self._truth, self._decision)
        self._handed: Flags = self._decision == self.costs.handoff
        self.messages = int(self._number.sum())
        self.wrong, self.handed = self._total(self._wrong), self._total(self._handed)
        self.right = self.messages - self.wrong - self.handed
        self.segments: dict[str, Score] = {}
        if "segment" in messages.rows.names:
            for name, rows in _segments(messages):
                self.segments[name] = Score(messages.take(rows), decision[rows], about, self.mix)
        self._samples: dict[str, Sample] = {}
        self._draws: dict[str, Draws] = {}

    def __repr__(self) -> str:
        return f"<Score {quote(self.name)}: {self.right} right, {self.wrong} wrong, {self.handed} handed>"

    def _total(self, which: Flags) -> int:
        return int(self._number[which].sum())

    def at(self, scenario: str, r: Fraction) -> "Score":
        return self

    @cached_property
    def proportions(self) -> dict[str, Proportion]:
        outside = self._truth >= self.costs.handoff
        return {
            "accuracy": Proportion(self.right, self.messages),
            "answered_accuracy": Proportion(self.right, self.right + self.wrong),
            "out_of_scope_recall": Proportion(self._total(outside & self._handed), self._total(outside)),
            "wrong_rate": Proportion(self.wrong, self.messages),
            "handoff_rate": Proportion(self.handed, self.messages),
        }

    @property
    def accuracy(self) -> float:
        return self.right / self.messages

    @property
    def answered_accuracy(self) -> float | None:
        return self.proportions["answered_accuracy"].value

    @property
    def out_of_scope_recall(self) -> float | None:
        return self.proportions["out_of_scope_recall"].value

    @cached_property
    def intents(self) -> list[Intent]:
        size, right = len(self.costs.truths) + 2, ~self._wrong & ~self._handed
        tallies = ((self._truth, self._number * right), (self._decision, self._number), (self._truth, self._number))
        columns = (sum_by(codes, number, size).tolist() for codes, number in tallies)
        figures = zip(self.costs.spec.intents, self.costs.at_risk.tolist(), *columns, strict=False)
        return [
            Intent(name, at_risk, Proportion(hits, answers), Proportion(hits, support))
            for name, at_risk, hits, answers, support in figures
        ]

    def sample(self, scenario: str) -> Sample:
        if scenario not in self._samples:
            self._samples[scenario] = Sample(self.costs, scenario, self.counts, self.mix, self.about.price)
        return self._samples[scenario]

    def line(self, scenario: str | None = None) -> Line:
        return self.sample(self.costs.scenario(scenario)).line

    def cost(self, scenario: str | None = None, r: Real = 1) -> float:
        return to_float(self.line(scenario).at(exact(r)))

    def estimate(self, scenario: str, r: Fraction) -> Estimate:
        if scenario not in self._draws:
            self._draws[scenario] = draw(self.sample(scenario), draws_for(self.sample(scenario)))
        return self._draws[scenario].estimate(r)

    def interval(self, scenario: str | None = None, r: Real = 1) -> tuple[float, float]:
        """The 95% interval of the cost."""
        return self.estimate(self.costs.scenario(scenario), exact(r))[1:]

    def unseen(self, scenario: str, r: Fraction) -> Unseen | None:
        """The mistake that never occurred, where it makes up a tenth or more of the upper margin."""
        severities, answers = self.costs.worst(scenario)
        truth = int(severities.argmax())
        seen = max(cell.severity for cells in self.sample(scenario).strata.values() for cell in cells)
        value, _, high = self.estimate(scenario, r)
        pull = EXTRA_ROW * float(r) * severities[truth] / self.messages
        if severities[truth] <= to_float(seen) or pull < (high - value) / 10:
            return None
        return Unseen(self.costs.truths[truth], self.costs.answer_name(answers[truth]), float(severities[truth]))

    def _parts(self, scenario: str, r: Fraction) -> tuple[Floats, Floats]:
        """Each cell's severity, and its part of the cost."""
        severity = self.costs.severity(scenario, self._truth, self._decision).floats()
        cost = self.costs.fixed(self._truth, self._decision).floats() + float(r) * severity
        return severity, cost * (self.mix.by_truth.floats()[self._truth] * self._number)

    def confusions(self, scenario: str, r: Fraction, top: int = 10) -> list[Confusion]:
        severity, part = self._parts(scenario, r)
        wrong = np.flatnonzero(self._wrong)
        return [
            Confusion(
                self.costs.truths[self._truth[n]],
                self.costs.answer_name(self._decision[n]),
                int(self._number[n]),
                float(severity[n]),
                float(part[n]),
            )
            for n in wrong[np.argsort(-part[wrong], kind="stable")[:top]]
        ]

    def teams(self, scenario: str, r: Fraction) -> list[TeamCost]:
        """By the truth's team, costliest first. The costs add up to the whole, less the system's price."""
        names, team = team_names(self.costs), self.costs.teams[self._truth]
        columns = [
            sum_by(team, self._number * which, len(names) + 1).tolist() for which in (1, self._wrong, self._handed)
        ]
        parts = np.bincount(team, self._parts(scenario, r)[1], len(names)).tolist()
        found = (TeamCost(*figures) for figures in zip(names, *columns, parts, strict=False))
        return sorted((team for team in found if team.messages), key=lambda team: -team.cost)

    def team_matrix(self, scenario: str, r: Fraction, most: int = 20) -> tuple[list[str], list[list[float]]]:
        """The cost of wrong answers by the truth's team and the answer's, for the costliest teams."""
        position = {name: n for n, name in enumerate(team_names(self.costs))}
        names = sorted((team.team for team in self.teams(scenario, r)[:most]), key=position.__getitem__)
        slot = np.full(len(position) + 1, len(names))
        slot[[position[name] for name in names]] = np.arange(len(names))
        table, named = np.zeros((len(names) + 1,) * 2), self._wrong & (self._decision < self.costs.handoff)
        cells = slot[self.costs.teams[self._truth]], slot[self.costs.teams[self._decision]]
        np.add.at(table, cells, self._parts(scenario, r)[1] * named)
        return names, table[:-1, :-1].tolist()

    def wrong_pairs(self) -> Iterator[tuple[int, int, int]]:
        yield from zip(
            *(part[self._wrong].tolist() for part in (self._truth, self._decision, self._number)), strict=True
        )

    def handing_everything_off(self) -> Line:
        everything = Counts(self._truth, [np.full_like(self._truth, self.costs.handoff)], self._number)
        return Sample(self.costs, self.costs.scenarios[0], everything, self.mix, Fraction(0)).line


def _segments(messages: Messages) -> Iterator[tuple[str, Ints]]:
    column = messages.rows.names["segment"]
    labels = [(name or "").strip() for name in column.names]
    numeric = all(label.isdecimal() for label in labels if label)
    names = sorted(set(labels), key=lambda name: (len(name) if numeric else 0, name))
    position = {name: n for n, name in enumerate(names)}
    codes = np.array([position[label] for label in labels])[column.codes]
    order = np.argsort(codes, kind="stable")
    for name, rows in zip(
        names, np.split(order, np.cumsum(np.bincount(codes, minlength=len(names)))[:-1]), strict=True
    ):
        if len(rows) and (messages.count is None or messages.count[rows].any()):
            yield name, rows


class Adaptive:
    """A system that decides differently for each scenario and r, and so is no single line."""

    def __init__(
        self, messages: Messages, decide: Callable[[str, Fraction], tuple[Ints, float | None]], about: About
    ) -> None:
        self.costs, self.about, self.name = messages.costs, about, about.name
        self.source, self.decide = messages, decide
        self._scores: dict[tuple[str, Fraction], Score] = {}

    def at(self, scenario: str, r: Fraction) -> Score:
        """The system as it decides here."""
        if (scenario, r) not in self._scores:
            decision, threshold = self.decide(scenario, r)
            self._scores[scenario, r] = Score(self.source, decision, replace(self.about, threshold=threshold))
        return self._scores[scenario, r]

    def cost(self, scenario: str | None = None, r: Real = 1) -> float:
        return self.at(self.costs.scenario(scenario), exact(r)).cost(scenario, r)

    def interval(self, scenario: str | None = None, r: Real = 1) -> tuple[float, float]:
        return self.at(self.costs.scenario(scenario), exact(r)).interval(scenario, r)


def without_threshold(messages: Messages, decide: Callable[[str, Fraction], Ints], about: About) -> Adaptive:
    return Adaptive(messages, lambda scenario, r: (decide(scenario, r), None), about)


System = Score | Adaptive
