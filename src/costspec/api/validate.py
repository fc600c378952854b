"""From a path to a checked spec or its diagnostics. Imports no NumPy."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from costspec.api.result import Result
from costspec.errors import InputError
from costspec.language.check import check
from costspec.language.diagnostics import Diagnostic, Place, Report, Source, SpecError
from costspec.language.draft import Draft
from costspec.language.labels import LabelSet
from costspec.language.limits import MAX_BYTES
from costspec.language.names import as_name
from costspec.language.nodes import Scalar
from costspec.language.parse import parse, too_large
from costspec.language.spec import Spec
from costspec.render import diagnostics as render
from costspec.render.blocks import Block, Code, say
from costspec.sources.files import File, decode
from costspec.sources.labels.formats import read_labels
from costspec.sources.sheets import SheetFiles

PathLike = str | os.PathLike[str]
Labels = PathLike | Iterable[object] | LabelSet | None


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """Every fault of one spec. It is false unless the spec is `valid`, so it can be asserted."""

    file: str
    diagnostics: tuple[Diagnostic, ...]
    spec: Spec | None = None
    # False where the teams' members stood in for a label set.
    labels_checked: bool = False
    # What is sound in it, faults or not; None where its names are in doubt.
    sound_part: Spec | None = None

    def __bool__(self) -> bool:
        return self.valid

    @property
    def valid(self) -> bool:
        """Whether it has no error. It may have warnings."""
        return self.spec is not None

    def require(self) -> Spec:
        """The spec, or a `SpecError`."""
        if self.spec is None:
            raise SpecError(self.diagnostics)
        return self.spec

    def _page(self, *, everything: bool) -> list[Block]:
        faults = [Code(render.to_text(diagnostic).split("\n")) for diagnostic in self.diagnostics]
        return [*say(render.summary(self.file, self.diagnostics, self.spec), strong=True), *faults]

    def to_dict(self) -> dict[str, Any]:
        """Whether it is valid, and each diagnostic."""
        return render.to_json(self.diagnostics, valid=self.valid)


def label_set(labels: Labels) -> LabelSet | None:
    """From a path, or from the names themselves."""
    if labels is None or isinstance(labels, LabelSet):
        return labels
    if isinstance(labels, str | os.PathLike):
        return read_labels(os.fspath(labels))
    names = [as_name(name) or "" for name in labels]
    if isinstance(labels, set | frozenset):
        names.sort()
    if not all(names):
        raise InputError("labels holds an empty name; remove it")
    return LabelSet(names)


def _beside(folder: Path, path: str) -> str:
    """A path that a spec in this folder gives. Messages show no needless "./", but a bare "-" is standard input."""
    if folder.parts or path.partition("#")[0] == "-":
        return os.path.join(folder, path)
    return str(path)


def _labels_file(draft: Draft, folder: Path) -> LabelSet | None:
    """The label set at the path that the spec gives, if it gives one."""
    if draft.document is None or not isinstance(path := draft.document.labels, Scalar):
        return None
    try:
        return read_labels(_beside(folder, path), is_in_a_spec=True)
    except InputError as error:
        help = "give a path relative to the spec, or a list of names in brackets"
        draft.report.add("unreadable-labels", path.place, str(error), help)
        draft.damage("labels")
        return None


def validate_text(text: str, name: str = "cost.yaml", labels: LabelSet | None = None) -> Validation:
    """Of a spec with this text, as if it stood at the path `name`."""
    draft = parse(text, name)
    folder = Path(name).parent
    labels = labels or _labels_file(draft, folder)
    spec = check(draft, labels, SheetFiles(partial(_beside, folder)))
    return Validation(
        name,
        tuple(draft.report.in_order()),
        None if draft.report.failed else spec,
        labels is not None or "labels" in draft.root,
        spec,
    )


def validate(path: PathLike, *, labels: Labels = None) -> Validation:
    """Every diagnostic of a spec. Raises only where the spec, or `labels`, cannot be opened."""
    file = File(os.fspath(path))
    outside = label_set(labels)
    data = file.first(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        return Validation(file.name, tuple(too_large(file.name).in_order()))
    try:
        text = decode(data, file.name)
    except InputError:
        report = Report(Source(file.name, ""))
        report.add("syntax", Place(report.source), "this file is not text", "save the spec as UTF-8 text")
        return Validation(file.name, tuple(report.in_order()))
    return validate_text(text, file.name, outside)
