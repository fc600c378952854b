"""Whether the messages that were scored are those that were locked."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from costspec.costs.arrays import Ints
from costspec.data.grouping import sum_by
from costspec.evaluation.tally import Tally

Checked = Literal["counts", "ids"]
"""How far two sets of messages were compared: by the count of each truth, or by each id's truth as well."""

TruthCounts = Mapping[str, int]
"""How many messages have each truth that occurs."""


class LockedSet(NamedTuple):
    """Locked messages that may be scored as a whole: those of a file or folder, or of several together."""

    # By their paths from the lock.
    files: tuple[str, ...]
    counts: TruthCounts
    # The same, where rows that repeat a message count once.
    distinct: TruthCounts
    # A digest of each id with its truth; None where there are no ids, or too many.
    ids: bytes | None

    def has_counts_of(self, tally: Tally) -> bool:
        """Row for row, or message for message however often each was tried."""
        truths = tally.counts.truths.codes
        number = len(tally.costs.truths)
        if _by_name(tally, sum_by(truths, tally.counts.messages, number)) in (self.counts, self.distinct):
            return True
        return tally.by_unit is not None and _by_name(tally, tally.by_unit.sizes(truths, number).units) == self.distinct


def _by_name(tally: Tally, counts: Ints) -> TruthCounts:
    return {name: count for name, count in zip(tally.costs.truths, counts.tolist(), strict=True) if count}


class Match(NamedTuple):
    """What the check of one system found."""

    system: str
    same: bool
    checked: Checked
    # Those whose messages it has, or else those that it was compared with.
    files: tuple[str, ...]
    messages: int


class Evidence(NamedTuple):
    """What was read for the check when a system was scored. It is small, so that it can be pickled with the counts."""

    sets: Sequence[LockedSet]
    # The scored messages: how many, and their digest as in `LockedSet`.
    messages: int
    ids: bytes | None

    def match(self, system: str, tally: Tally) -> Match:
        """The tally may be a segment's, of which the ids are not known."""
        messages = tally.outcomes.messages
        ids = self.ids if messages == self.messages else None
        alike = [each for each in self.sets if each.has_counts_of(tally)]
        for each in alike:
            if ids is not None and each.ids == ids:
                return Match(system, True, "ids", each.files, messages)
        for each in alike:
            if ids is None or each.ids is None:
                return Match(system, True, "counts", each.files, messages)
        files = tuple(dict.fromkeys(file for each in alike or self.sets for file in each.files))
        return Match(system, False, "ids" if alike else "counts", files, messages)


class LockedCheck(NamedTuple):
    """The check of every system of one result."""

    matches: Sequence[Match]

    @property
    def others(self) -> list[Match]:
        """The systems that were scored on other messages."""
        return [match for match in self.matches if not match.same]

    @property
    def checked(self) -> Checked:
        """What all systems passed; or what was enough to tell the others apart."""
        by_ids = all(match.checked == "ids" for match in self.others or self.matches)
        return "ids" if by_ids else "counts"

    @property
    def files(self) -> list[str]:
        """The locked paths that the finding is about."""
        return list(dict.fromkeys(file for match in self.others or self.matches for file in match.files))
