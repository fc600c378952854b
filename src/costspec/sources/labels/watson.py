"""A Watson Assistant dialog skill."""

from costspec.language.labels import LabelSet
from costspec.sources.documents import dig
from costspec.sources.labels.export import Export, names_in


def read(export: Export) -> LabelSet | None:
    intents = dig(export.document, "intents") or dig(export.document, "workspace", "intents")
    names = names_in(intents, "intent")
    return LabelSet(names) if names else None
