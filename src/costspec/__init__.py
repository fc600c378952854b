"""Write down what a classifier's mistakes cost, then find the cheapest system or threshold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from costspec import sklearn
    from costspec.api.inspecting import audit, mistakes
    from costspec.api.loading import load
    from costspec.api.policies import Policy, load_policy
    from costspec.api.scoring import Comparison, Score, break_even, compare, score, score_table
    from costspec.api.tuning import tune
    from costspec.api.validating import validate
    from costspec.costs.compiled import Costs
    from costspec.costs.explain import explain
    from costspec.errors import CostspecError, InputError, LockError
    from costspec.evaluation.policy import least_cost
    from costspec.language.diagnostics import Diagnostic, SpecError

__version__ = "0.1.0"
__all__ = [
    "Comparison", "Costs", "CostspecError", "Diagnostic", "InputError", "LockError", "Policy", "Score",
    "SpecError", "audit", "break_even", "compare", "explain", "least_cost", "load", "load_policy", "mistakes",
    "score", "score_table", "sklearn", "tune", "validate",
]  # fmt: skip

# Loaded on first use: validating needs no NumPy, and serving a policy nothing else.
_MODULES = {
    "api.inspecting": ("audit", "mistakes"),
    "api.loading": ("load",),
    "api.policies": ("Policy", "load_policy"),
    "api.scoring": ("Comparison", "Score", "break_even", "compare", "score", "score_table"),
    "api.tuning": ("tune",),
    "api.validating": ("validate",),
    "costs.explain": ("explain",),
    "costs.compiled": ("Costs",),
    "errors": ("CostspecError", "InputError", "LockError"),
    "evaluation.policy": ("least_cost",),
    "language.diagnostics": ("Diagnostic", "SpecError"),
}


def __getattr__(name: str) -> Any:
    if name == "sklearn":
        return import_module("costspec.sklearn")
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"costspec.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'costspec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
