"""A Dialogflow ES or CX agent, as a zip or a folder."""

from costspec.language.labels import LabelSet
from costspec.sources.labels.export import Export, names_in


def read(export: Export) -> LabelSet | None:
    es = [name for name in export.members("intents/*.json") if "_usersays_" not in name]
    cx = export.members("intents/*/*.json")
    for members, name_key, fallback_key in ((cx, "displayName", "isFallback"), (es, "name", "fallbackIntent")):
        intents = list(export.documents(members))
        if names := names_in(intents, name_key):
            return LabelSet(names, fallbacks=[intent[name_key] for intent in intents if intent.get(fallback_key)])
    return None
