"""Teams and the at-risk list, from a table's column."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from costspec.errors import InputError
from costspec.language.diagnostics import Note, Report
from costspec.language.draft import Draft
from costspec.language.marks import is_marked
from costspec.language.model import Like
from costspec.language.names import Spellings, fold
from costspec.language.nodes import Scalar
from costspec.language.sheets import Entry, Sheets
from costspec.language.words import quote


class WrittenTeams(NamedTuple):
    """The teams as the spec or its table lists them."""

    members: Mapping[Scalar, Sequence[Scalar | Like]]
    # Of a table: every name in the order of its rows, and the rows that give no team.
    names: Sequence[Scalar] | None = None
    blanks: Sequence[Entry] = ()

    def with_names(self, mended: dict[str, str]) -> "WrittenTeams":
        """The same teams, with some misspelt members put right."""

        def mend(member: Scalar | Like) -> Scalar | Like:
            return (
                Scalar.at(mended[member], member.place) if isinstance(member, Scalar) and member in mended else member
            )

        members = {team: list(map(mend, listed)) for team, listed in self.members.items()}
        return WrittenTeams(members, self.names, [entry for entry in self.blanks if entry.name not in mended])


def report_unreadable(report: Report, reference: Scalar, error: InputError) -> None:
    """Report a table that cannot be read, unless another key has failed on it in the same way."""
    if not report.has_said(str(error)):
        report.add("unreadable-table", reference.place, str(error), "a table's path is relative to the spec")


def respelt(name: Scalar, names: Spellings) -> Scalar:
    """A table's cell as the spec spells it, if it is one of its names."""
    return Scalar.at(names.spelt(name) or name, name.place)


def _entries(draft: Draft, key: str, reference: Scalar, sheets: Sheets, names: Spellings) -> list[Entry]:
    """The column's rows, with their names as the spec spells them."""
    if not reference.rpartition("#")[2] or "#" not in reference:
        example = quote(f"{reference.removesuffix('#')}#{key.removesuffix('s')}", 200)
        help = f"write the column's header after a #, with no space before it: {example}"
        draft.report.add("unreadable-table", reference.place, f"{quote(key)} names a table, but no column", help)
        draft.damage(key)
        return []
    try:
        entries = sheets.column(reference, names.knows)
    except InputError as error:
        report_unreadable(draft.report, reference, error)
        draft.damage(key)
        return []
    for name, value in entries:
        if not name:
            message = f"this row has {quote(value)}, but no name"
            draft.report.add("empty-value", name.place, message, "write its intent, or remove the row")
            draft.damage(key)
            break
    return [Entry(respelt(name, names), value) for name, value in entries if name]


def teams_in_column(draft: Draft, reference: Scalar, sheets: Sheets, names: Spellings) -> WrittenTeams:
    """A name may have several rows. Teams that differ only in letter case are one, under the commonest spelling."""
    entries = _entries(draft, "teams", reference, sheets, names)
    spellings: dict[str, Counter[Scalar]] = defaultdict(Counter)
    members: dict[str, dict[Scalar, None]] = defaultdict(dict)
    for name, team in entries:
        if team:
            spellings[fold(team)][team] += 1
            members[fold(team)].setdefault(name)
    if not members and not draft.damaged("teams"):
        help = "write each intent's team in it; save a workbook after its formulas are calculated"
        draft.report.add("empty-value", reference.place, "this column names no team", help)
        draft.damage("teams")
    with_team = {name for name, team in entries if team}
    return WrittenTeams(
        {max(sorted(uses), key=uses.__getitem__): list(members[key]) for key, uses in spellings.items()},
        list(dict.fromkeys(name for name, _ in entries)),
        [entry for entry in entries if entry.name not in with_team],
    )


def marks_in_column(draft: Draft, reference: Scalar, sheets: Sheets, names: Spellings) -> dict[Scalar, bool]:
    """For each name in the table, whether it is marked as at risk."""
    first: dict[Scalar, Entry] = {}
    strange: set[str] = set()
    for entry in _entries(draft, "at_risk", reference, sheets, names):
        name, mark = entry
        if is_marked(mark) is None:
            if mark not in strange:
                help = "write x, yes, true or 1 for an intent that is at risk, and no, false, 0 or nothing for another"
                draft.report.add("bad-mark", mark.place, f"{quote(mark)} is no at-risk mark", help)
            strange.add(mark)
            draft.damage("at_risk")
        elif is_marked(first.setdefault(name, entry).value) != is_marked(mark):
            message = f"{quote(name)} is at risk in one row, and not in another"
            note = Note("its first row", first[name].value.place)
            draft.report.add("bad-mark", mark.place, message, "give its rows the same mark", note)
    return {name: bool(is_marked(mark)) for name, mark in first.values()}
