"""From a path to its label set."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from costspec.errors import InputError
from costspec.language.labels import LabelSet
from costspec.sources.labels import azure, column, dialogflow, huggingface, lex, lists, rasa, watson
from costspec.sources.labels.export import Export

Reader = Callable[[Export], LabelSet | None]

READERS: tuple[Reader, ...] = (
    dialogflow.read,
    lex.read,
    azure.read,
    watson.read,
    huggingface.read,
    rasa.read,
    lists.read_data,
)


def read_labels(name: str, *, with_predictions: bool = False) -> LabelSet:
    readers: list[Reader] = [*READERS, partial(column.read, with_predictions=with_predictions), lists.read_text]
    with closing(Export(name)) as export:
        labels = next(filter(None, (read(export) for read in readers)), None)
    if labels is None:
        raise InputError(
            f"{name}: no label set in a known format; give a list of names (text or JSON), a table, or an "
            "export from Rasa, Hugging Face, Watson, Dialogflow, Azure CLU or Lex V2"
        )
    if not labels.names or not all(labels.names):
        raise InputError(f"{name}: {'a name is empty' if labels.names else 'it holds no names'}; mend the list")
    try:
        "".join(labels.names).encode()
    except UnicodeError:
        raise InputError(f"{name}: a name holds half of a surrogate pair; mend the list") from None
    return labels


def read_classes(name: str) -> Sequence[str]:
    labels = read_labels(name)
    if not labels.ordered:
        raise InputError(
            f"{name}: this source does not number its names from 0, so it cannot give the order of the classes; "
            "use a list in the model's order, or its id2label"
        )
    return labels.names
