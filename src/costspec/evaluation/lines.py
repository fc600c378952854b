"""Where lines cross, and which is lowest, in exact fractions."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from costspec.costs.exact import Line, to_float


@dataclass(frozen=True)
class BreakEven:
    """`cheaper` is the one that costs less below the break-even, or everywhere if there is none."""

    relation: Literal["cross", "equal", "parallel", "diverge"]
    cheaper: Literal["a", "b"] | None
    exact: Fraction | None = None

    @property
    def r(self) -> float | None:
        return None if self.exact is None else to_float(self.exact)


def crossing(a: Line, b: Line) -> BreakEven:
    gap = b - a
    if not gap.fixed and not gap.slope:
        return BreakEven("equal", None)
    cheaper: Literal["a", "b"] = "a" if (gap.fixed or gap.slope) > 0 else "b"
    if gap.fixed * gap.slope < 0:
        return BreakEven("cross", cheaper, -gap.fixed / gap.slope)
    return BreakEven("diverge" if gap.slope else "parallel", cheaper)


class Span(NamedTuple):
    """One line is the lowest from `start` up to `end`; None is for ever."""

    line: int
    start: Fraction
    end: Fraction | None


def lowest(lines: Sequence[Line]) -> list[Span]:
    """The lower envelope over r > 0. Of equal lines, the earlier wins."""
    stack: list[tuple[int, Fraction]] = []
    for index in sorted(range(len(lines)), key=lambda n: (-lines[n].slope, lines[n].fixed, n)):
        line, start = lines[index], Fraction(0)
        if stack and lines[stack[-1][0]].slope == line.slope:
            continue
        while stack:
            steeper, since = lines[stack[-1][0]], stack[-1][1]
            meeting = (line.fixed - steeper.fixed) / (steeper.slope - line.slope)
            if meeting > since:
                start = meeting
                break
            stack.pop()
        stack.append((index, start))
    ends = [*(start for _, start in stack[1:]), None]
    return [Span(index, start, end) for (index, start), end in zip(stack, ends, strict=True)]
