"""Labelled messages in the forms that Rasa, Watson and Azure CLU train on."""

import re
from collections.abc import Iterator
from typing import Any

from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.sources.documents import dig, json_values, listed, yaml_value
from costspec.sources.files import File
from costspec.sources.tables.base import Hints, Table, known_table

_ENTITY = re.compile(r"\[([^\]]*)\](?:\([^)]*\)|\{[^}]*\}|\[[^\]]*\])")
_EXPORT = re.compile(rb'"(examples|dialog_nodes|projectKind)"\s*:')


def _rasa(document: Any) -> Iterator[tuple[Any, Any]]:
    for item in listed(document, "nlu"):
        intent, examples = dig(item, "intent"), dig(item, "examples")
        texts = re.findall(r"(?m)^\s*- (.*)", examples) if isinstance(examples, str) else []
        texts += [str(dig(example, "text")) for example in listed(item, "examples")]
        if isinstance(intent, str):
            yield from ((intent.partition("/")[0], _ENTITY.sub(r"\1", text).strip()) for text in texts)


def _exported(document: Any) -> Iterator[tuple[Any, Any]]:
    for item in listed(document, "intents"):
        yield from ((dig(item, "intent"), dig(example, "text")) for example in listed(item, "examples"))
    yield from ((dig(item, "intent"), dig(item, "text")) for item in listed(document, "assets", "utterances"))


def read(file: File, hints: Hints) -> Table | None:
    if file.suffix in (".yml", ".yaml"):
        messages = list(_rasa(yaml_value(file.text(), file.name)))
        if not messages:
            raise InputError(f"{file.name}: no predictions and no Rasa training examples; is this the right file?")
    elif file.suffix == ".json" and _EXPORT.search(file.head):
        messages = [message for value in json_values(file.text(), file.name)[0] for message in _exported(value)]
    else:
        return None
    if not messages:
        return None
    table = known_table(file.name, dict(zip(("truth", "text"), zip(*messages, strict=True), strict=True)))
    table.lacks = {"prediction": f"this is training data, with no predictions; it suits {keyword('train')}"}
    return table
