"""An Amazon Lex V2 bot, as a zip or a folder."""

from costspec.language.labels import LabelSet
from costspec.sources.labels.export import Export, names_in


def read(export: Export) -> LabelSet | None:
    intents = list(export.documents(export.members("Intent.json")))
    names = names_in(intents, "name")
    if not names:
        return None
    fallbacks = (i["name"] for i in intents if i.get("parentIntentSignature") == "AMAZON.FallbackIntent")
    # Each locale repeats the intents.
    return LabelSet(list(dict.fromkeys(names)), fallbacks=list(dict.fromkeys(fallbacks)))
