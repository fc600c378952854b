"""The names in a column of any table; or, for `init`, in both columns of a table of predictions."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from costspec.language.labels import LabelSet
from costspec.language.names import DEFAULT_HANDOFF, fold, is_fallback
from costspec.language.words import how_many, quoted
from costspec.sources.files import ZIP_SIGNATURE
from costspec.sources.labels.export import Export
from costspec.sources.roles import Roles, header_key, likeness_to_header, role_named

# The table readers bring NumPy, so they are imported only where a table is at hand.
if TYPE_CHECKING:
    from costspec.data.rows import Rows
    from costspec.sources.tables.base import Table

_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
# Parquet, and new and old workbooks.
_TABLE_SIGNATURES = (b"PAR1", ZIP_SIGNATURE, b"\xd0\xcf\x11")
_LIST_HEADER = re.compile("(label|intent|class)(s|es|names?)?|names?|categor(y|ies)")
_MOST_TITLE_ROWS = 2


def read(export: Export, *, with_predictions: bool = False) -> LabelSet | None:
    """The names in a table's only column, in the column that the export's part names, or among its truths."""
    if not _is_table(export):
        return None
    named = {}
    if export.part:
        named["truth"] = export.part
    table = _open_table(export, named)
    headers = [column for column in table.columns if column]
    if len(headers) == 1 and not export.part:
        rows = table.fetch({"truth": headers[0]}).rows
        return _from_one_column([headers[0], *_names_in(rows, "truth")])
    roles = Roles(table.name, table.columns, table.roles or named)
    chosen = {"truth": _truth_column(roles)}
    if with_predictions and not export.part:
        prediction_column = roles.find("prediction")
        if prediction_column:
            chosen["prediction"] = prediction_column
    return _from_messages(table.summarise(chosen, ()))


def _is_table(export: Export) -> bool:
    file = export.file
    if file is None or export.is_bundle:
        from costspec.sources.tables.rasa import folder_of

        return folder_of(Path(export.name)) is not None
    if export.part or file.suffix in _TABLE_SUFFIXES or file.head.startswith(_TABLE_SIGNATURES):
        return True
    first_line, _, _ = export.text.lstrip().partition("\n")
    if first_line.startswith('{"'):
        return True
    cells = re.split("[,;\t]", first_line)
    return len(cells) > 1 and likeness_to_header(cells) > 0


def _open_table(export: Export, named: Mapping[str, str]) -> "Table":
    from costspec.sources.tables import rasa
    from costspec.sources.tables.base import Hints
    from costspec.sources.tables.formats import open_file

    path = Path(export.name)
    rasa_folder = rasa.folder_of(path)
    if export.file is None or rasa_folder is not None:
        return rasa.read(rasa_folder or path)
    # The file is not opened again: a pipe can be read only once.
    return open_file(export.file, Hints(columns=named))


def _truth_column(roles: Roles) -> str:
    column = roles.find("truth")
    if column:
        return column
    # A table may list the labels themselves, one to a row.
    name_columns = roles.named({"name", "labelname"})
    if name_columns:
        return name_columns[0]
    return roles.require("truth")


def _names_in(rows: "Rows", role: str) -> list[str]:
    """The cells of this role's column, trimmed, without the empty ones."""
    if role not in rows.names:
        return []
    trimmed = [cell.strip() for cell in rows.names[role].tolist() if cell]
    return list(filter(None, trimmed))


def _from_one_column(cells: list[str]) -> LabelSet:
    """A list of names: perhaps under a header, which may itself be under a title."""
    for position, cell in enumerate(cells[: _MOST_TITLE_ROWS + 1]):
        if _is_header(cell, above=cells[:position]):
            names = cells[position + 1 :]
            distinct = list(dict.fromkeys(names))
            return LabelSet(distinct, ordered=len(distinct) == len(names))
    return LabelSet(cells, ordered=True)


def _is_header(cell: str, above: list[str]) -> bool:
    # Only titles stand above a header, and a title has several words.
    if not all(" " in title for title in above):
        return False
    # Below the first row, `name` may well be an intent.
    if above and cell == "name":
        return False
    return _LIST_HEADER.fullmatch(header_key(cell)) is not None or role_named(cell) == "truth"


def _from_messages(rows: "Rows") -> LabelSet:
    """The truths, and after them any names that are only ever predicted."""
    truths = sorted(set(_names_in(rows, "truth")))
    folded_truths = {fold(name) for name in truths}
    predictions = sorted(set(_names_in(rows, "prediction")))
    only_predicted = [name for name in predictions if fold(name) not in folded_truths]
    strangers = [name for name in only_predicted if not is_fallback(name) and name != DEFAULT_HANDOFF]
    notes = []
    if strangers:
        notes.append(
            f"{how_many(len(strangers), 'name is', 'names are')} only ever predicted: {quoted(strangers)}. "
            "Remove any that the model made up."
        )
    # A message that is labelled with a fallback is out of scope.
    out_of_scope = [name for name in truths if is_fallback(name)]
    return LabelSet([*truths, *only_predicted], out_of_scope=out_of_scope, notes=notes)
