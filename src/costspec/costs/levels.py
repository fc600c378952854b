"""Arrays of exact numbers, held as small integers that index a few distinct values."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from costspec.costs.exact import to_float

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def compact(keys: Ints, size: int) -> tuple[Ints, Ints]:
    """The distinct keys, all below `size`, in order; and each key's position among them."""
    if size > 4 * keys.size + 4096:
        distinct, positions = np.unique(keys, return_inverse=True)
        return distinct, positions.reshape(keys.shape)
    present = np.zeros(size, np.bool_)
    present[keys] = True
    return np.flatnonzero(present), (np.cumsum(present) - 1)[keys]


class Levels(NamedTuple):
    codes: Ints
    values: Sequence[Fraction]

    @staticmethod
    def of(numbers: Sequence[Fraction]) -> "Levels":
        # Keyed by integer pairs, since a Fraction is slow to hash.
        ratios = [number.as_integer_ratio() for number in numbers]
        code_of = {ratio: code for code, ratio in enumerate(dict.fromkeys(ratios))}
        return Levels(np.array([code_of[ratio] for ratio in ratios], np.intp), [Fraction(*r) for r in code_of])

    def take(self, positions: Ints | Flags) -> "Levels":
        return Levels(self.codes[positions], self.values)

    def combine(self, other: "Levels", by: Callable[[Fraction, Fraction], Fraction]) -> "Levels":
        """Element by element, with broadcasting."""
        width = len(other.values)
        keys = self.codes * width + other.codes
        if len(self.values) * width <= 16:
            return Levels(keys, [by(mine, theirs) for mine in self.values for theirs in other.values])
        distinct, positions = compact(keys, len(self.values) * width)
        results = [by(self.values[key // width], other.values[key % width]) for key in distinct.tolist()]
        return Levels.of(results).take(positions)

    def floats(self, scale: Fraction = Fraction(1)) -> NDArray[np.float64]:
        """Each value times `scale`, rounded once."""
        return np.array([to_float(value * scale) for value in self.values], np.float64)[self.codes]
