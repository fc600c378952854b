"""Labelled messages in the forms that Rasa, Watson and Azure CLU train on."""

import re
from collections.abc import Iterator
from typing import Any

from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.sources.documents import dig, json_values, listed, yaml_value
from costspec.sources.files import File
from costspec.sources.tables.base import Hints, Table, known_table

Message = tuple[Any, Any]
"""A message's intent, and its text."""

# Rasa marks an entity as [text](entity), [text]{...} or [text][...].
_ENTITY = re.compile(r"\[([^\]]*)\](?:\([^)]*\)|\{[^}]*\}|\[[^\]]*\])")
_EXAMPLE_LINE = re.compile(r"(?m)^\s*- (.*)")
_WATSON_OR_AZURE_KEY = re.compile(rb'"(examples|dialog_nodes|projectKind)"\s*:')


def read(file: File, hints: Hints) -> Table | None:
    """The examples as a table of truths and texts."""
    messages: list[Message] = []
    if file.suffix in (".yml", ".yaml"):
        messages += _rasa_messages(yaml_value(file.text(), file.name))
        if not messages:
            raise InputError(f"{file.name}: no predictions and no Rasa training examples; is this the right file?")
    elif file.suffix == ".json" and _WATSON_OR_AZURE_KEY.search(file.head):
        for document in json_values(file.text(), file.name).values:
            messages += _watson_messages(document)
            messages += _azure_messages(document)
    if not messages:
        return None
    truths, texts = zip(*messages, strict=True)
    table = known_table(file.name, {"truth": truths, "text": texts})
    table.lacks = {"prediction": f"this is training data, with no predictions; it suits {keyword('train')}"}
    return table


def _rasa_messages(document: Any) -> Iterator[Message]:
    for item in listed(document, "nlu"):
        full_name = dig(item, "intent")
        if not isinstance(full_name, str):
            continue
        # faq/hours is the intent faq.
        intent, _, _ = full_name.partition("/")
        for text in _rasa_texts(item):
            yield intent, _ENTITY.sub(r"\1", text).strip()


def _rasa_texts(item: Any) -> list[str]:
    """An intent's examples are one block with a line for each, or a list of objects."""
    examples = dig(item, "examples")
    if isinstance(examples, str):
        return _EXAMPLE_LINE.findall(examples)
    return [str(dig(example, "text")) for example in listed(item, "examples")]


def _watson_messages(document: Any) -> Iterator[Message]:
    for item in listed(document, "intents"):
        intent = dig(item, "intent")
        for example in listed(item, "examples"):
            yield intent, dig(example, "text")


def _azure_messages(document: Any) -> Iterator[Message]:
    for utterance in listed(document, "assets", "utterances"):
        yield dig(utterance, "intent"), dig(utterance, "text")
