"""A checked spec: every name resolved and every default filled in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

DEFAULT_R = tuple(map(Fraction, (1, 2, 5, 10, 20, 50)))
DEFAULT_CHECKS = {"test_per_intent": 40, "validation_per_intent": 20, "out_of_scope_in_test": 1, "at_risk_in_test": 100}


@dataclass(frozen=True, kw_only=True)
class Rule:
    """Matches by its sides (None matches everything), within a team, or pair by pair."""

    times: Fraction | None = None
    truths: frozenset[str] | None = None
    answers: frozenset[str] | None = None
    same_team: bool = False
    pairs: Mapping[str, Mapping[str, Fraction]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class GateSettings:
    scenarios: tuple[str, ...]
    r: tuple[Fraction, ...]
    margin: Fraction


@dataclass(frozen=True, kw_only=True)
class Spec:
    intents: tuple[str, ...]
    out_of_scope: tuple[str, ...]
    teams: Mapping[str, tuple[str, ...]]
    at_risk: tuple[str, ...]
    handoff_names: tuple[str, ...]
    handoff_costs: Mapping[str, Fraction]
    price: Fraction | None
    currency: str | None
    unknown_prediction: str
    empty_prediction: str
    rules: Mapping[str, Rule]
    # Each scenario's rules with their multipliers there; None for a pairs rule.
    scenarios: Mapping[str, Mapping[str, Fraction | None]]
    r: tuple[Fraction, ...]
    traffic: Mapping[str, Fraction]
    gate: GateSettings
    checks: Mapping[str, int]
    name: str | None = None
    description: str | None = None
    # The source line of each multiplier and hand-off cost, by its path of keys.
    lines: Mapping[tuple[str, ...], int] = field(default_factory=dict)

    @cached_property
    def truths(self) -> tuple[str, ...]:
        return self.intents + self.out_of_scope

    @cached_property
    def team_of(self) -> dict[str, str]:
        return {intent: team for team, members in self.teams.items() for intent in members}
