"""Rasa: `domain.yml`, a folder of domain files, or `nlu.yml`."""

from typing import Any

from costspec.language.labels import LabelSet
from costspec.sources.documents import dig, listed
from costspec.sources.labels.export import Export


def _listed(documents: list[Any], key: str) -> list[Any]:
    return [item for document in documents for item in listed(document, key)]


def read(export: Export) -> LabelSet | None:
    if export.is_bundle:
        documents = list(export.documents(export.members("*.yml", "*.yaml")))
    else:
        documents = [export.document] if export.file and export.file.suffix in (".yml", ".yaml") else []
    # In a domain, an intent with settings is a one-key map.
    names = [next(iter(item), None) if isinstance(item, dict) else item for item in _listed(documents, "intents")]
    # In training data, faq/hours is the intent faq.
    examples = (dig(item, "intent") for item in _listed(documents, "nlu"))
    names = names or [name.partition("/")[0] for name in examples if isinstance(name, str)]
    found = list(dict.fromkeys(name for name in names if isinstance(name, str)))
    # Rasa predicts nlu_fallback whether or not the domain lists it.
    return LabelSet(found, fallbacks=["nlu_fallback"]) if found else None
