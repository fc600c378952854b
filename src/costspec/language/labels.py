"""A label set, as a source hands it to the checker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from costspec.language.diagnostics import Place


@dataclass(frozen=True)
class LabelSet:
    names: Sequence[str]
    # Whether a name's position is its class number.
    ordered: bool = False
    # What the source itself marks. Only `init` uses these: a spec must say so in its own text.
    fallbacks: Sequence[str] = ()
    out_of_scope: Sequence[str] = ()
    teams: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    # Where the name at a position was written, for sources that can list one twice.
    locate: Callable[[int], Place] | None = None
