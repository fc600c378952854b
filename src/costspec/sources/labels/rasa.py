"""Rasa: `domain.yml`, a folder of domain files, or `nlu.yml`."""

from typing import Any

from costspec.language.labels import LabelSet
from costspec.sources.documents import dig, listed
from costspec.sources.labels.export import Export


def read(export: Export) -> LabelSet | None:
    """The intents that the domain lists; failing that, those of the training data."""
    documents = _yaml_documents(export)
    intents = _domain_intents(documents) or _training_intents(documents)
    names = list(dict.fromkeys(intent for intent in intents if isinstance(intent, str)))
    if not names:
        return None
    # Rasa predicts nlu_fallback whether or not the domain lists it.
    return LabelSet(names, fallbacks=["nlu_fallback"])


def _yaml_documents(export: Export) -> list[Any]:
    if export.is_bundle:
        return list(export.documents(export.members("*.yml", "*.yaml")))
    if export.file is not None and export.file.suffix in (".yml", ".yaml"):
        return [export.document]
    return []


def _domain_intents(documents: list[Any]) -> list[Any]:
    intents = []
    for document in documents:
        for item in listed(document, "intents"):
            if isinstance(item, dict):
                # An intent with settings is a one-key map.
                intents.append(next(iter(item), None))
            else:
                intents.append(item)
    return intents


def _training_intents(documents: list[Any]) -> list[str]:
    intents = []
    for document in documents:
        for item in listed(document, "nlu"):
            intent = dig(item, "intent")
            if isinstance(intent, str):
                # faq/hours is the intent faq.
                intents.append(intent.partition("/")[0])
    return intents
