"""The names in a column of any table; or, for `init`, in both columns of a table of predictions."""

import re
from pathlib import Path

from costspec.language.labels import LabelSet
from costspec.language.names import fold, is_fallback
from costspec.language.words import counted, quoted
from costspec.sources.labels.export import Export

_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods", ".json")


def _is_table(export: Export) -> bool:
    if export.file is None:
        return any(Path(export.name, f"intent_{name}.json").is_file() for name in ("report", "errors"))
    if export.is_bundle:
        return False
    if export.part or export.file.suffix in _TABLES or export.file.head.startswith((b"PAR1", b"PK\x03\x04")):
        return True
    return bool(re.match(rb"[^\n]*\b(truth|label|intent)\b", export.file.head, re.I)) and _has_columns(export)


def _has_columns(export: Export) -> bool:
    return bool(re.search("[,;\t]", export.text.partition("\n")[0].strip()))


def read(export: Export, *, with_predictions: bool = False) -> LabelSet | None:
    if not _is_table(export):
        return None
    from costspec.sources.roles import Roles, likeness_to_header
    from costspec.sources.tables.base import Hints
    from costspec.sources.tables.formats import open_file, open_tables

    hints = Hints(columns={"truth": export.part} if export.part else {})
    is_results = export.file is None or (export.file.path.name.startswith("intent_") and export.file.suffix == ".json")
    table = open_tables(export.name, hints)[0] if is_results or not export.file else open_file(export.file, hints)
    roles = Roles(table.name, table.columns, table.roles or hints.columns)
    filled = [column for column in table.columns if column]
    lone = filled[0] if len(filled) == 1 else None
    chosen = {"truth": lone or roles.find("truth") or next(iter(roles.named({"name"})), "") or roles.require("truth")}
    if with_predictions and not export.part and not lone and (column := roles.find("prediction")):
        chosen["prediction"] = column
    rows = table.fetch(chosen) if lone else table.summarise(chosen, ()) if len(chosen) > 1 else table.fetch(chosen)
    found = {role: [n for name in rows.names[role].tolist() if (n := (name or "").strip())] for role in chosen}
    if lone and not export.part and not likeness_to_header([lone]) and fold(lone) not in ("name", "names", "intents"):
        return LabelSet([lone, *found["truth"]], ordered=True)  # a list without a header
    truths = dict.fromkeys(found["truth"])
    spellings = set(map(fold, truths))
    only_predicted = [name for name in dict.fromkeys(found.get("prediction", ())) if fold(name) not in spellings]
    strangers = [name for name in only_predicted if not is_fallback(name) and name != "HANDOFF"]
    note = f"{counted(len(strangers), 'name is', 'names are')} only ever predicted: {quoted(strangers)}."
    return LabelSet(
        [*(truths if lone else sorted(truths)), *sorted(only_predicted)],
        ordered=bool(lone) and len(truths) == len(found["truth"]),
        # A message that is labelled with a fallback is out of scope.
        out_of_scope=[name for name in truths if is_fallback(name)],
        notes=[f"{note} Remove any that the model made up."] if strangers else [],
    )
