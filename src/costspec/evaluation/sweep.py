"""The cost of every threshold at once.

Lowering the threshold answers more rows. Each saves its hand-off, and a wrong one adds r × its
severity. Say that from the top the rows are right, right, wrong, right, wrong. Stopping just
above a wrong row is never worse than stopping earlier, so the candidates answer 2, 4 or all 5.
Each candidate is a line in r, and the cheapest thresholds are their lower envelope. Floats
discard the candidates that are clearly above it; exact fractions decide among the rest.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from operator import mul

import numpy as np

from costspec.costs.arrays import ExactArray, Flags, Floats, Ints
from costspec.costs.exact import Line, to_float
from costspec.data.grouping import group
from costspec.errors import InputError
from costspec.evaluation.counts import Mix
from costspec.evaluation.lines import lowest
from costspec.evaluation.messages import Messages
from costspec.evaluation.steps import ANSWER_ALL, ANSWER_NONE, Step

NEARLY = 0.05
_CLEARLY = 1e-7
_GRID = 20_000


def distinct_finite(confidences: Sequence[Floats]) -> Floats:
    every = np.concatenate(confidences)
    return np.unique(every[np.isfinite(every)])


class _Ladder:
    """Sorted confidences, and how many messages lie above any of them."""

    def __init__(self, confidence: Floats, count: Ints | None) -> None:
        order = None if count is None else np.argsort(confidence)
        self.rungs = np.sort(confidence) if order is None else confidence[order]
        self._below = None if count is None else np.concatenate([[0], np.cumsum(count[order])])

    def above(self, cuts: Floats, *, inclusive: bool) -> Ints:
        passed = np.searchsorted(self.rungs, cuts, "left" if inclusive else "right")
        return len(self.rungs) - passed if self._below is None else self._below[-1] - self._below[passed]


class Sweep:
    def __init__(self, messages: Messages, mix: Mix) -> None:
        self._costs = costs = messages.costs
        self._mix = mix
        confidence, count = messages.confidence(), messages.count
        answerable = messages.decision != costs.handoff
        if count is not None:
            answerable &= count > 0
        if (np.isposinf(confidence) & answerable).any():
            raise InputError(f"{messages.rows.origin}: a confidence is infinite; use finite ones")
        saving = mix.by_truth.combine(costs.handoff_costs.take(np.arange(len(costs.truths))), mul)
        saving = ExactArray.of(saving.values).take(saving.codes)
        (present,), totals = group([(messages.truth, len(costs.truths))], count)
        (kinds,), totals = group([(saving.codes[present], len(saving.values))], totals)
        self._all_handed = sum((saving.values[k] * n for k, n in zip(kinds, totals.tolist(), strict=True)), Fraction(0))
        # One ladder for each distinct saving; without traffic or hand-off costs there is one.
        self._ladders: list[tuple[Fraction, _Ladder]] = []
        for kind, rows in zip(kinds, _rows_by_kind(saving, kinds, messages.truth, answerable), strict=True):
            self._ladders.append(
                (saving.values[kind], _Ladder(confidence[rows], None if count is None else count[rows]))
            )
        wrong = np.flatnonzero(costs.is_wrong(messages.truth, messages.decision) & answerable)
        wrong = wrong[np.argsort(confidence[wrong])]
        self._wrong_confidence, self._wrong_cells = (
            confidence[wrong],
            (messages.truth[wrong], messages.decision[wrong]),
        )
        self._wrong_count = np.ones(len(wrong), np.int64) if count is None else count[wrong]
        self._steps: dict[str, list[tuple[Step, Line]]] = {}

    def _harm(self, scenario: str) -> ExactArray:
        """Each wrong row's weight times its severity."""
        severity = self._costs.severity(scenario, *self._wrong_cells)
        return severity.combine(self._mix.by_truth.take(self._wrong_cells[0]), mul)

    @cached_property
    def _candidates(self) -> tuple[Ints, Floats]:
        """Where each run of equally confident wrong rows starts; and the saving gained by stopping above it.

        Both run from the lowest confidence up.
        """
        confidence = self._wrong_confidence
        starts = np.flatnonzero(np.concatenate([[True], confidence[1:] != confidence[:-1]])[: len(confidence)])
        gains = np.zeros(len(starts))
        for saving, ladder in self._ladders:
            above = ladder.above(confidence[starts], inclusive=False)
            everything = ladder.above(np.array([-np.inf]), inclusive=True)
            gains -= to_float(saving) * np.diff(above, prepend=everything)
        return starts, gains

    def _survivors(self, harm: ExactArray) -> Floats:
        """The cuts that may be on the envelope. A cut answers the rows strictly above it."""
        starts, gains = self._candidates
        if not len(starts):
            return self._wrong_confidence
        harms = np.add.reduceat(harm.floats() * self._wrong_count, starts)
        harms, gains = harms / (harms.max() or 1), gains / (gains.max() or 1)
        # Segment n leads from cut n down to the candidate below it. Merging two drops the cut between.
        while len(starts) > 64:
            dented = gains[1:] * harms[:-1] < gains[:-1] * harms[1:] * (1 - _CLEARLY)
            keep = np.append(~(dented | (gains[1:] == 0)), True)
            if keep.sum() > 0.98 * len(keep):
                break
            firsts = np.concatenate([[0], np.flatnonzero(keep)[:-1] + 1])
            starts, gains, harms = (starts[keep], np.add.reduceat(gains, firsts), np.add.reduceat(harms, firsts))
        return self._wrong_confidence[starts]

    def _lines(self, harm: ExactArray, bars: Floats) -> list[Line]:
        """The exact line of each threshold. They must be in rising order."""
        fixed = [self._all_handed] * len(bars)
        for saving, ladder in self._ladders:
            answered = ladder.above(bars, inclusive=True).tolist()
            fixed = [total - saving * number for total, number in zip(fixed, answered, strict=True)]
        edges = np.searchsorted(self._wrong_confidence, bars, "left")
        reached = np.repeat(np.arange(len(bars) + 1), np.diff(edges, prepend=0, append=len(harm.codes)))
        (bands, codes), totals = group([(reached, len(bars) + 1), (harm.codes, len(harm.values))], self._wrong_count)
        added = [Fraction(0)] * (len(bars) + 2)
        for band, code, total in zip(bands.tolist(), codes.tolist(), totals.tolist(), strict=True):
            added[band] += harm.values[code] * total
        for band in reversed(range(len(bars) + 1)):
            added[band] += added[band + 1]
        return [Line(*parts) for parts in zip(fixed, added[1:], strict=False)]

    def line(self, scenario: str, bar: float) -> Line:
        return self._lines(self._harm(scenario), np.array([bar], self._wrong_confidence.dtype))[0]

    def _lowest_above(self, cuts: Floats, side: str, *, saving_only: bool) -> Floats:
        found = np.full(len(cuts), np.inf, cuts.dtype)
        for saving, ladder in self._ladders:
            if len(ladder.rungs) and (saving or not saving_only):
                position = np.searchsorted(ladder.rungs, cuts, side)  # type: ignore[call-overload]
                inside = position < len(ladder.rungs)
                found[inside] = np.minimum(found[inside], ladder.rungs[position[inside]])
        return found

    def steps(self, scenario: str) -> list[tuple[Step, Line]]:
        """The cheapest threshold as a step function of r, each step with its line."""
        if scenario not in self._steps:
            harm, bottom = self._harm(scenario), np.array([-np.inf], self._wrong_confidence.dtype)
            # A row whose hand-off is free gains nothing from an answer, so no threshold stops at it.
            everything = self._lowest_above(bottom, "left", saving_only=True)
            some = self._lowest_above(self._survivors(harm), "right", saving_only=True)
            bars = np.unique(np.concatenate([everything, some, -bottom]))
            lines = self._lines(harm, bars)[::-1]  # fewest answers first, to win the ties
            floor = self._lowest_above(bottom, "left", saving_only=False)[0]
            cuts = [
                ANSWER_NONE if bar == np.inf else ANSWER_ALL if bar <= floor else float(str(bar)) for bar in bars[::-1]
            ]
            self._steps[scenario] = [(Step(start, cuts[line]), lines[line]) for line, start, _ in lowest(lines)]
        return self._steps[scenario]

    @cached_property
    def _grid(self) -> Floats:
        return distinct_finite([ladder.rungs for _, ladder in self._ladders])

    def curve(self, scenario: str, points: int, also: Sequence[float] = ()) -> tuple[Floats, Floats, Floats]:
        """Up to `points` thresholds evenly spread over the rows, with the fixed part and slope of each."""
        spread = np.linspace(0, len(self._grid) - 1, min(points, len(self._grid))).astype(np.intp)
        bars = np.unique(np.concatenate([self._grid[spread], np.array(also, self._grid.dtype)]))
        saved = sum(to_float(saving) * ladder.above(bars, inclusive=True) for saving, ladder in self._ladders)
        harm_above = np.append(np.cumsum((self._harm(scenario).floats() * self._wrong_count)[::-1])[::-1], 0)
        fixed = np.maximum(to_float(self._all_handed) - saved, 0)
        return bars, fixed, harm_above[np.searchsorted(self._wrong_confidence, bars, "left")]

    def bands(self, scenario: str, chosen: Sequence[tuple[Fraction, Step]]) -> list[tuple[float, float] | None]:
        """For each r, the unbroken run of thresholds around the best that cost at most 5% more."""
        bars, fixed, slope = self.curve(scenario, _GRID, [step.bar for _, step in chosen if step.answers == "some"])
        bands: list[tuple[float, float] | None] = []
        for r, step in chosen:
            if step.cut is None or not len(bars):
                bands.append(None)
                continue
            cost, best = fixed + float(r) * slope, int(np.searchsorted(bars, bars.dtype.type(step.cut)))
            outside = np.flatnonzero(cost > cost[best] * (1 + NEARLY) + 1e-12)
            low, high = (
                outside[outside < best].max(initial=-1) + 1,
                outside[outside > best].min(initial=len(bars)) - 1,
            )
            bands.append((float(str(bars[low])), float(str(bars[high]))))
        return bands

    def lowest_with_accuracy(self, accuracy: float) -> float | None:
        """The lowest threshold at which this share of the answers is right. Counts are not weighted."""
        answers = sum(ladder.above(self._grid, inclusive=True) for _, ladder in self._ladders)
        wrong = _Ladder(self._wrong_confidence, self._wrong_count).above(self._grid, inclusive=True)
        enough = np.flatnonzero((answers - wrong) / answers >= accuracy)
        return float(str(self._grid[enough[0]])) if len(enough) else None


def _rows_by_kind(saving: ExactArray, kinds: Ints, truth: Ints, answerable: Flags) -> Sequence[Flags | Ints]:
    if len(kinds) == 1:
        return [answerable]
    rows = np.flatnonzero(answerable)
    kind = saving.codes.astype(np.uint16)[truth[rows]]
    order = np.argsort(kind, kind="stable")
    return np.split(rows[order], np.searchsorted(kind[order], kinds[1:]))
