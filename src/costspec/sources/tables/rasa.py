"""The results folder of `rasa test nlu`."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from costspec.errors import InputError
from costspec.language.words import listing
from costspec.sources.documents import dig, json_values
from costspec.sources.files import File
from costspec.sources.tables.base import Table, known_table

REPORT, ERRORS, SUCCESSES = "intent_report.json", "intent_errors.json", "intent_successes.json"
BEFORE_FALLBACK = "before the fallback: rasa test undoes it, so add @THRESHOLD to apply it again"
_AVERAGES = {"macro avg", "micro avg", "weighted avg"}


class _Row(NamedTuple):
    text: str
    truth: str
    prediction: str | None
    confidence: Any


def folder_of(path: Path) -> Path | None:
    """The results folder that this path is, or is one file of: the errors alone would read as all wrong."""
    if path.name in (REPORT, ERRORS, SUCCESSES) and path.is_file():
        return path.parent
    return path if any((path / name).is_file() for name in (REPORT, ERRORS, SUCCESSES)) else None


def _load(path: Path) -> Any:
    values, _ = json_values(File(str(path)).text(), str(path)) if path.is_file() else ([], [])
    return values[0] if values else None


def _rows(path: Path) -> list[_Row] | None:
    records = _load(path)
    if records is None:
        return None
    rows = [
        _Row(*(dig(record, *field.split(".")) for field in _FIELDS))
        for record in (records if isinstance(records, list) else [None])
    ]
    if not all(isinstance(row.truth, str) and isinstance(row.prediction, str | None) for row in rows):
        raise InputError(f"{path}: not a list of {{text, intent, intent_prediction}}; run rasa test again")
    return rows


_FIELDS = ("text", "intent", "intent_prediction.name", "intent_prediction.confidence")


def _reported(path: Path) -> dict[str, tuple[int, int]] | None:
    """Each intent's messages, and how many were right."""
    report = _load(path)
    if report is None:
        return None
    try:
        return {
            intent: (round(figures["support"]), round(figures["support"] * figures["recall"]))
            for intent, figures in report.items()
            if isinstance(figures, dict) and intent not in _AVERAGES
        }
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise InputError(f"{path}: not a Rasa intent report; run rasa test again") from None


def _check_totals(folder: Path, reported: dict[str, tuple[int, int]], name: str, rows: list[_Row]) -> None:
    expected = Counter({i: right if name == SUCCESSES else n - right for i, (n, right) in reported.items()})
    found = Counter(row.truth for row in rows)
    if found != expected:
        intents = listing(sorted((found - expected) + (expected - found)), 3)
        raise InputError(
            f"{folder}: {REPORT} expects {expected.total():,} rows in {name}, which has {len(rows):,}; they "
            f"differ for {intents}. Are the files from different runs? Empty the folder and test again"
        )


def read(folder: Path) -> Table:
    reported, errors, successes = (_reported(folder / REPORT), _rows(folder / ERRORS), _rows(folder / SUCCESSES))
    if reported is None and (errors is None or successes is None):
        raise InputError(f"{folder}: {REPORT} is missing, so the rows cannot be counted; give the whole folder")
    if reported is not None:
        _check_totals(folder, reported, ERRORS, errors or [])
        if successes is not None:
            _check_totals(folder, reported, SUCCESSES, successes)
    rights = {} if successes is not None else {intent: right for intent, (_, right) in (reported or {}).items()}
    # Rasa's order changes between runs, and the same text can come twice.
    rows = sorted([*(errors or []), *(successes or [])], key=repr)
    rows += [_Row("", intent, intent, None) for intent in rights]
    columns: dict[str, Any] = {role: [getattr(row, role) for row in rows] for role in _Row._fields}
    if rights:
        del columns["confidence"]
        columns["count"] = [1] * (len(rows) - len(rights)) + list(rights.values())
    else:
        columns["id"] = _ids(rows)
    table = known_table(str(folder), columns, lambda row: f"{folder}, message {rows[row].text!r}")
    table.lacks = {"confidence": f"a threshold needs {SUCCESSES}; run rasa test with --successes"}
    table.unthresholded_note = BEFORE_FALLBACK
    table.has_built_ids = True
    return table


def _ids(rows: list[_Row]) -> list[str]:
    seen: Counter[str] = Counter()
    ids = []
    for row in rows:
        key = f"{row.text} ({row.truth})"
        seen[key] += 1
        ids.append(f"{key} #{seen[key]}")
    return ids
