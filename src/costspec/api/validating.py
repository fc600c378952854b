"""From a path to a checked spec or its diagnostics. Imports no NumPy."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from costspec.errors import InputError
from costspec.language.check import check
from costspec.language.diagnostics import Diagnostic, Place, Report, Source, SpecError
from costspec.language.draft import Draft
from costspec.language.labels import LabelSet
from costspec.language.limits import MAX_BYTES
from costspec.language.nodes import Scalar
from costspec.language.parse import parse, too_large
from costspec.language.spec import Spec
from costspec.sources.files import File, decode
from costspec.sources.labels.formats import read_labels

PathLike = str | os.PathLike[str]
Labels = PathLike | Iterable[object] | LabelSet | None


@dataclass(frozen=True)
class Validation:
    diagnostics: tuple[Diagnostic, ...]
    spec: Spec | None = None
    # False where the teams' members stood in for a label set.
    labels_checked: bool = False

    @property
    def valid(self) -> bool:
        return self.spec is not None

    def require(self) -> Spec:
        if self.spec is None:
            raise SpecError(self.diagnostics)
        return self.spec


def label_set(labels: Labels) -> LabelSet | None:
    if labels is None or isinstance(labels, LabelSet):
        return labels
    if isinstance(labels, str | os.PathLike):
        return read_labels(os.fspath(labels))
    names = [str(name) for name in (sorted(labels, key=str) if isinstance(labels, set | frozenset) else labels)]
    if not all(names):
        raise InputError("labels holds an empty name; remove it")
    return LabelSet(names)


def _named_labels(draft: Draft, folder: Path) -> LabelSet | None:
    path = draft.document and draft.document.labels
    if not isinstance(path, Scalar):
        return None
    try:
        return read_labels(os.path.join(folder if folder.parts or path == "-" else "", path))
    except InputError as error:
        help = "give a path relative to the spec, or a list of names in brackets"
        draft.report.add("unreadable-labels", path.place, str(error), help)
        draft.damage("labels")
        return None


def validate_text(text: str, name: str = "cost.yaml", labels: LabelSet | None = None) -> Validation:
    draft = parse(text, name)
    labels = labels or _named_labels(draft, Path(name).parent)
    spec = check(draft, labels)
    return Validation(tuple(draft.report.in_order()), spec, labels is not None or "labels" in draft.root)


def validate(path: PathLike, *, labels: Labels = None) -> Validation:
    """Every diagnostic of a spec. Raises only where the spec, or `labels`, cannot be opened."""
    file, outside = File(os.fspath(path)), label_set(labels)
    data = file.first(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        return Validation(tuple(too_large(file.name).in_order()))
    try:
        text = decode(data, file.name)
    except InputError:
        report = Report(Source(file.name, ""))
        report.add("syntax", Place(report.source), "this file is not text", "save the spec as UTF-8 text")
        return Validation(tuple(report.in_order()))
    return validate_text(text, file.name, outside)
