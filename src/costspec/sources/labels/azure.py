"""An Azure conversational language understanding (CLU) project."""

from costspec.language.labels import LabelSet
from costspec.sources.documents import dig
from costspec.sources.labels.export import Export, names_in


def read(export: Export) -> LabelSet | None:
    names = names_in(dig(export.document, "assets", "intents"), "category")
    # Every project has None, for utterances that belong to no intent.
    return LabelSet(names, out_of_scope=[name for name in names if name == "None"]) if names else None
