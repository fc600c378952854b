"""Which scenarios and values of r a result covers, and whether that is what was locked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from costspec.costs.compiled import Costs
from costspec.costs.exact import Real, exact, to_float
from costspec.errors import InputError


def ratios(values: Real | Iterable[Real]) -> tuple[Fraction, ...]:
    many = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    found = tuple(sorted({exact(value) for value in many}))
    if 0 in found:
        raise InputError("r must be above 0")
    return found


@dataclass(frozen=True)
class View:
    costs: Costs
    scenarios: tuple[str, ...]
    r: tuple[Fraction, ...]
    # The options that replaced something in the spec.
    overrides: tuple[str, ...] = ()

    @staticmethod
    def of(
        costs: Costs, scenarios: str | Iterable[str] = (), r: Real | Iterable[Real] = (), also: Iterable[str] = ()
    ) -> "View":
        names = [scenarios] if isinstance(scenarios, str) else scenarios
        chosen = tuple(dict.fromkeys(map(costs.scenario, names))) or costs.scenarios
        values = ratios(r) or costs.spec.r
        if values != costs.spec.r and any(
            to_float(values[-1]) * float(costs.worst(s)[0].max()) > 1e301 for s in chosen
        ):
            raise InputError("r is so large that a cost overflows; use a smaller one")
        changed = {"--scenario": {*chosen} != {*costs.scenarios}, "--r": values != costs.spec.r}
        return View(costs, chosen, values, tuple(dict.fromkeys([*filter(changed.get, changed), *also])))

    @property
    def cells(self) -> Iterator[tuple[str, Fraction]]:
        return ((scenario, r) for scenario in self.scenarios for r in self.r)

    @property
    def focus(self) -> tuple[str, Fraction]:
        """Where details are shown: the scenario with the most rules, at the middle value of r."""
        scenario = max(self.scenarios, key=lambda name: len(self.costs.spec.scenarios[name]))
        return scenario, self.r[(len(self.r) - 1) // 2]

    @property
    def lock(self) -> str:
        return "unlocked" if not self.costs.locked else "overridden" if self.overrides else "locked"

    def money(self, cost: float) -> float | None:
        """Per 1,000 messages."""
        price = self.costs.spec.price
        return None if price is None else to_float(Fraction(cost) * price * 1000)
