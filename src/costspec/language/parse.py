"""Text to a draft: a document of the right shape, with its faults reported and cut out.

Cutting a fault out lets the checks of names run on the rest, so one run reports everything.
"""

from pydantic import ValidationError

from costspec.language import model
from costspec.language.diagnostics import Place, Report, Source
from costspec.language.draft import Draft
from costspec.language.limits import MAX_BYTES
from costspec.language.mending import BUILT_IN, mend
from costspec.language.nodes import Entries, Items, Scalar
from costspec.language.tree import read_tree, rejoin
from costspec.language.words import quote


def too_large(file: str) -> Report:
    report = Report(Source(file, ""))
    message = f"the spec is larger than {MAX_BYTES // 10**6} MB"
    report.add("too-large", Place(report.source), message, "is this the right file? Labels can go in another")
    return report


def parse(text: str, file: str = "cost.yaml") -> Draft:
    report = Report(Source(file, text.removeprefix("\ufeff")))
    nothing = Entries(Place(report.source))
    if len(text.encode(errors="replace")) > MAX_BYTES:
        return Draft(too_large(file), nothing)
    root, dropped = read_tree(report)
    if not isinstance(root, Entries):
        if isinstance(root, Scalar | Items):
            help = 'start with "version: 1", then "labels:" or "teams:"'
            report.add("wrong-type", root.place, "a spec is a mapping of keys to values", help)
        return Draft(report, nothing)
    version = root.get("version")
    if isinstance(version, Scalar) and not version.omitted and version != "1":
        report = Report(report.source)
        help = "this release reads version 1: write that, or upgrade costspec"
        report.add("unknown-version", version.place, f"unknown version {quote(version)}", help)
        return Draft(report, nothing)
    if _report_indented_section(report, root):
        return Draft(report, nothing)
    draft = Draft(report, root)
    for path in dropped:
        draft.damage(*path)
    _rejoin_ratios(root)
    while draft.document is None:
        try:
            draft.document = model.Document.model_validate(root)
        except ValidationError as error:
            mend(draft, error)
    return draft


def _report_indented_section(report: Report, root: Entries) -> bool:
    """A section's key that is indented or left out puts its entries in the section above: one mistake."""
    for name, section in root.items():
        for key, value in section.items() if isinstance(section, Entries) and name != "gate" else ():
            assert isinstance(section, Entries)
            opens = (isinstance(value, Scalar) and value.omitted) or (name == "teams" and isinstance(value, Entries))
            if key in ("severity", "scenarios", "teams", "handoff", "traffic") and key not in root and opens:
                help = "remove its indentation: it belongs at the top level"
            elif key in BUILT_IN and name == "teams" and isinstance(value, Scalar) and "severity" not in root:
                help = 'put a line "severity:" above it'
            else:
                continue
            report.add(
                "unknown-key", section.key_places[key], f"{quote(key)} does not belong under {quote(name)}", help
            )
            return True
    return False


def _rejoin_ratios(root: Entries) -> None:
    """`r: [0,5]` can only be a decimal comma, since r is never 0."""
    for section in (root, root.get("gate")):
        ratios = section.get("r") if isinstance(section, Entries) else None
        if isinstance(ratios, Items):
            for index in reversed(range(len(ratios) - 1)):
                if ratios[index] == "0" and (number := rejoin(*ratios[index : index + 2])):
                    ratios[index : index + 2] = [number]
