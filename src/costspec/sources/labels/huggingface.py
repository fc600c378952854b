"""Hugging Face: a model's `config.json`, a dataset card, or `dataset_infos.json`."""

import re
from typing import Any

from costspec.errors import InputError
from costspec.language.labels import LabelSet
from costspec.language.words import quote, quoted
from costspec.sources.documents import dig
from costspec.sources.labels.export import Export
from costspec.sources.labels.lists import in_order


def _class_labels(document: Any) -> dict[str, Any]:
    """Every list of class names, by `config/feature`."""
    if not isinstance(document, dict):
        return {}
    if "id2label" in document or "label2id" in document:
        return {"id2label": document.get("id2label") or document.get("label2id")}
    infos = document.get("dataset_info", [document] if "features" in document else None)
    if infos is None:
        infos = [{**info, "config_name": name} for name, info in document.items() if isinstance(info, dict)]
    found = {}
    for info in infos if isinstance(infos, list) else [infos]:
        features = dig(info, "features")
        if isinstance(features, list):
            features = {str(dig(item, "name")): dig(item, "dtype", "class_label") for item in features}
        for name, feature in features.items() if isinstance(features, dict) else ():
            if names := dig(feature, "names"):
                found[f"{dig(info, 'config_name') or 'default'}/{name}"] = names
    return found


def read(export: Export) -> LabelSet | None:
    members = export.members("config.json", "dataset_infos.json", "dataset_info.json", "README.md")
    documents = export.documents(name for name in members if "/" not in name) if members else [export.document]
    found = next(filter(None, map(_class_labels, documents)), None)
    if not found:
        return None
    chosen = [key for key in found if export.part in (None, key, *key.split("/"))]
    choices = [labels for key in chosen if (labels := in_order(found[key], export.name))]
    if not choices or any(labels != choices[0] for labels in choices):
        example = quote(f"{export.name}#{next(iter(found))}", 200)
        raise InputError(f"{export.name}: choose one of its label sets, {quoted(found)}, as in {example}")
    if all(re.fullmatch(r"LABEL_\d+", name) for name in choices[0].names):
        raise InputError(
            f"{export.name}: LABEL_0, LABEL_1 and so on are placeholders, not names; "
            "give the list of names that the model was trained with"
        )
    return choices[0]
