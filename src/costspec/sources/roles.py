"""Which column is the truth, which the prediction, and so on. Where two fit, the user is asked."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.names import Speller
from costspec.language.words import quote, quoted


def header_key(header: str) -> str:
    """A header without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold())


def _with_nouns(*words: str) -> set[str]:
    nouns = ("", "label", "labels", "intent", "intentname", "class", "category")
    return {*(word + noun for word in words for noun in nouns), *(noun + word for word in words for noun in nouns)}


_USUAL = {
    "truth": _with_nouns("truth", "true", "gold", "golden", "expected", "actual", "groundtruth", "reference")
    | {"ytrue", "ytest", "truths", "references", "correctintent", "correctlabel"},
    "prediction": _with_nouns("prediction", "predicted", "pred")
    | {"ypred", "yhat", "predictions", "preds", "intentpredictionname", "predictionname", "topintent"},
    "confidence": {"confidence", "conf", "probability", "prob", "proba", "confidencescore", "maxprob"}
    | {"confidences", "intentconfidence", "intentpredictionconfidence", "predictionconfidence", "predictionscore"},
    "id": {"id", "messageid", "utteranceid", "exampleid", "sampleid", "rowid", "uuid"},
    "count": {"count", "counts", "countstar"},
    "text": {"text", "utterance", "message", "sentence", "query", "question"},
}
# The truth in most files, and the prediction in some.
_EITHER = {"label", "labels", "intent", "intentname"}
_LAST_RESORT = {
    "truth": {"category", "class", "target", "y"},
    "prediction": {"answer", "output", "decision"},
    "text": {"input"},
}
_GROUP_SIZE = re.compile("size|len|0|rows|total|n?(num|number)(of)?(rows|messages)?|count(of.*|star|1)")
_ANY = set().union(*_USUAL.values(), *_LAST_RESORT.values(), _EITHER, {"score"})


def role_named(word: str) -> str | None:
    return next((role for role, names in _USUAL.items() if header_key(word) in names), None)


def likeness_to_header(cells: Iterable[str], given: Collection[str] = ()) -> int:
    """How many of the cells are names of columns."""
    names = set(map(header_key, cells)) - {""}
    return len(names & _ANY) + len(names & set(map(header_key, given)) - _ANY)


class Roles:
    """The columns of one table, by role."""

    def __init__(self, origin: str, columns: Sequence[str], given: Mapping[str, str]) -> None:
        self._origin, self._columns = origin, columns
        self._given = {role: self._column_named(name, role) for role, name in given.items()}
        # Any column may also serve as the segment.
        taken = {column for role, column in self._given.items() if role != "segment"}
        self._free = [column for column in columns if column not in taken]

    def _column_named(self, name: str, role: str) -> str:
        fits = [column for column in self._columns if column == name]
        fits = fits or [column for column in self._columns if header_key(column) == header_key(name)]
        if len(fits) == 1:
            return fits[0]
        if fits:
            raise InputError(f"{self._origin}: {len(fits)} columns are named {quote(name)}; rename one")
        meant = Speller(self._columns).nearest(name)
        help = f"did you mean {quote(meant)}?" if meant else f"its columns are {quoted(self._columns, 12)}"
        raise InputError(f"{self._origin}: no column is named {quote(name)} (for the {role}); {help}")

    def set_aside(self, columns: Collection[str]) -> None:
        self._free = [column for column in self._free if column not in columns]

    def named(self, names: Collection[str]) -> list[str]:
        return [column for column in self._free if header_key(column) in names]

    def _fits(self, role: str) -> list[str]:
        return [self._given[role]] if role in self._given else self.named(_USUAL.get(role, ()))

    def find(self, role: str, *, truths_elsewhere: bool = False) -> str | None:
        fits = self._fits(role)
        if role in self._given:
            return fits[0]
        label_is_prediction = not self._fits("prediction") and (truths_elsewhere or bool(self._fits("truth")))
        if role == ("prediction" if label_is_prediction else "truth"):
            fits += self.named(_EITHER)
        if role == "confidence" and not fits and label_is_prediction and self.named({"label"}):
            fits = self.named({"score"})  # only beside `label`, as Hugging Face writes it
        fits = fits or self.named(_LAST_RESORT.get(role, ()))
        fits = [column for column in fits if column != self._given.get("segment")] or fits
        if role == "count" and not fits and not self._fits("id") and not self._fits("text"):
            self._refuse_uncounted()
        if len(fits) > 1:
            choice = f"rename one, or choose with {keyword(role)}"
            raise InputError(f"{self._origin}: {quoted(fits)} could each be the {role}; {choice}")
        return fits[0] if fits else None

    def _refuse_uncounted(self) -> None:
        suspects = self.named({"n", "frequency", "freq", "messages", "cnt"})
        if len({*self._columns} - {"", self._given.get("segment")}) <= 4:
            # As pandas, Polars, SQL and pivot tables name the size of a group.
            suspects += [column for column in self._free if _GROUP_SIZE.fullmatch(header_key(column))]
        for column in suspects:
            raise InputError(
                f"{self._origin}: {quote(column)} may count messages, and then a row is not one message; "
                f"say {keyword('count', column)}, or rename the column"
            )

    def require(self, role: str, *, truths_elsewhere: bool = False, remedy: str = "") -> str:
        column = self.find(role, truths_elsewhere=truths_elsewhere)
        if column is not None:
            return column
        if role == "confidence" and (scores := self.named({"score"})):
            raise InputError(
                f"{self._origin}: a threshold needs confidences, and {quote(scores[0])} may be correctness "
                f"instead; if it is the confidence, say {keyword('confidence', scores[0])}"
            )
        other = remedy if likeness_to_header(self._columns) else ", or add a header row if there is none"
        raise InputError(
            f"{self._origin}: no column holds the {role}; its columns are {quoted(self._columns, 12) or 'none'}. "
            f"Name it with {keyword(role)}{other}"
        )
