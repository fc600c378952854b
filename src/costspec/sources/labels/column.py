"""The names in a column of any table; or, for `init`, in both columns of a table of predictions."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from costspec.language.labels import LabelSet
from costspec.language.names import DEFAULT_HANDOFF, fold, is_fallback
from costspec.language.words import how_many, quoted
from costspec.sources.labels.export import Export
from costspec.sources.roles import Roles, header_key, likeness_to_header, role_named

if TYPE_CHECKING:
    from costspec.data.rows import Rows

_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
_LIST_HEADER = re.compile("(label|intent|class)(s|es|names?)?|names?|categor(y|ies)")


def _is_table(export: Export) -> bool:
    file = export.file
    if file is None or export.is_bundle:
        from costspec.sources.tables.rasa import folder_of

        return folder_of(Path(export.name)) is not None
    if export.part or file.suffix in _TABLES or file.head.startswith((b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11")):
        return True
    first_line = export.text.lstrip().partition("\n")[0]
    return first_line.startswith('{"') or (
        len(cells := re.split("[,;\t]", first_line)) > 1 and likeness_to_header(cells) > 0
    )


def _one_column(names: list[str]) -> LabelSet:
    """Perhaps under a header, which may itself be under a title."""
    for position, name in enumerate(names[:3]):
        is_header = _LIST_HEADER.fullmatch(header_key(name)) or role_named(name) == "truth"
        if is_header and all(" " in title for title in names[:position]) and (not position or name != "name"):
            body = names[position + 1 :]
            return LabelSet(list(dict.fromkeys(body)), ordered=len(set(body)) == len(body))
    return LabelSet(names, ordered=True)


def _filled(rows: "Rows", role: str) -> list[str]:
    return [name for cell in rows.names[role].tolist() if (name := (cell or "").strip())] if role in rows.names else []


def read(export: Export, *, with_predictions: bool = False) -> LabelSet | None:
    if not _is_table(export):
        return None
    from costspec.sources.tables import rasa
    from costspec.sources.tables.base import Hints
    from costspec.sources.tables.formats import open_file

    hints = Hints(columns={"truth": export.part} if export.part else {})
    folder = rasa.folder_of(Path(export.name))
    # The file is not opened again: a pipe can be read only once.
    table = open_file(export.file, hints) if export.file and not folder else rasa.read(folder or Path(export.name))
    headers = [column for column in table.columns if column]
    if len(headers) == 1 and not export.part:
        return _one_column([*headers, *_filled(table.fetch({"truth": headers[0]}).rows, "truth")])
    roles = Roles(table.name, table.columns, table.roles or hints.columns)
    chosen = {
        "truth": roles.find("truth") or next(iter(roles.named({"name", "labelname"})), "") or roles.require("truth")
    }
    if with_predictions and not export.part and (column := roles.find("prediction")):
        chosen["prediction"] = column
    rows = table.summarise(chosen, ())
    truths = sorted(set(_filled(rows, "truth")))
    spellings = set(map(fold, truths))
    only_predicted = sorted({name for name in _filled(rows, "prediction") if fold(name) not in spellings})
    strangers = [name for name in only_predicted if not is_fallback(name) and name != DEFAULT_HANDOFF]
    note = f"{how_many(len(strangers), 'name is', 'names are')} only ever predicted: {quoted(strangers)}."
    return LabelSet(
        [*truths, *only_predicted],
        # A message that is labelled with a fallback is out of scope.
        out_of_scope=[name for name in truths if is_fallback(name)],
        notes=[f"{note} Remove any that the model made up."] if strangers else [],
    )
