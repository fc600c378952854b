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
    """Each word alone, and before and after each noun: `gold`, `goldlabel`, `labelgold`."""
    headers = set(words)
    for word in words:
        for noun in ("label", "labels", "intent", "intentname", "class", "category"):
            headers.add(word + noun)
            headers.add(noun + word)
    return headers


# Every header below is written as its `header_key`.
_USUAL_HEADERS = {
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
_LABEL_HEADERS = {"label", "labels", "intent", "intentname"}
_LAST_RESORT_HEADERS = {
    "truth": {"category", "class", "target", "y"},
    "prediction": {"answer", "output", "decision"},
    "text": {"input"},
}
_KNOWN_HEADERS = {"score"}.union(_LABEL_HEADERS, *_USUAL_HEADERS.values(), *_LAST_RESORT_HEADERS.values())

_POSSIBLE_COUNT_HEADERS = {"n", "frequency", "freq", "messages", "cnt"}
# As pandas, Polars, SQL and pivot tables name the size of a group.
_GROUP_SIZE = re.compile("size|len|0|rows|total|n?(num|number)(of)?(rows|messages)?|count(of.*|star|1)")
_MOST_COLUMNS_OF_GROUPS = 4


def role_named(word: str) -> str | None:
    """The role that a column with this header usually plays."""
    key = header_key(word)
    for role, headers in _USUAL_HEADERS.items():
        if key in headers:
            return role
    return None


def likeness_to_header(cells: Iterable[str], user_headers: Collection[str] = ()) -> int:
    """How many of the cells are names of columns: known ones, or the user's own."""
    keys = {header_key(cell) for cell in cells} - {""}
    user_keys = {header_key(header) for header in user_headers}
    return len((keys & _KNOWN_HEADERS) | (keys & user_keys))


class Roles:
    """The columns of one table, by role. A column that was chosen for a role wins over any usual header."""

    def __init__(self, origin: str, columns: Sequence[str], chosen: Mapping[str, str]) -> None:
        self._origin = origin
        self._columns = columns
        self._chosen = {role: self._column_named(name, role) for role, name in chosen.items()}
        # Any column may also serve as the segment.
        taken = {column for role, column in self._chosen.items() if role != "segment"}
        self._free = [column for column in columns if column not in taken]

    def _column_named(self, name: str, role: str) -> str:
        matches = [column for column in self._columns if column == name]
        if not matches:
            matches = [column for column in self._columns if header_key(column) == header_key(name)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{self._origin}: {len(matches)} columns are named {quote(name)}; rename one")
        problem = f"{self._origin}: no column is named {quote(name)} (for the {role})"
        meant = Speller(self._columns).nearest(name)
        if meant:
            raise InputError(f"{problem}; did you mean {quote(meant)}?")
        raise InputError(f"{problem}; its columns are {quoted(self._columns, 12)}")

    def set_aside(self, columns: Collection[str]) -> None:
        """Keeps these columns from being taken for any role."""
        self._free = [column for column in self._free if column not in columns]

    def named(self, names: Collection[str]) -> list[str]:
        """The free columns whose `header_key` is one of these."""
        return [column for column in self._free if header_key(column) in names]

    def find(self, role: str, *, truths_elsewhere: bool = False) -> str | None:
        """The column that plays this role, if one does. Several that could are an error."""
        if role in self._chosen:
            return self._chosen[role]
        candidates = self._candidates(role, truths_elsewhere=truths_elsewhere)
        # The segment takes a second role only where no other column can.
        besides_segment = [column for column in candidates if column != self._chosen.get("segment")]
        if besides_segment:
            candidates = besides_segment
        if len(candidates) > 1:
            choice = f"rename one, or choose with {keyword(role)}"
            raise InputError(f"{self._origin}: {quoted(candidates)} could each be the {role}; {choice}")
        if candidates:
            return candidates[0]
        if role == "count" and not self._has("id") and not self._has("text"):
            self._refuse_uncounted()
        return None

    def _candidates(self, role: str, *, truths_elsewhere: bool) -> list[str]:
        """The columns whose headers suit this role best."""
        candidates = self.named(_USUAL_HEADERS.get(role, ()))
        label_role = self._role_of_label(truths_elsewhere=truths_elsewhere)
        if role == label_role:
            candidates += self.named(_LABEL_HEADERS)
        if candidates:
            return candidates
        if role == "confidence" and label_role == "prediction" and self.named({"label"}):
            return self.named({"score"})  # only beside `label`, as Hugging Face writes it
        return self.named(_LAST_RESORT_HEADERS.get(role, ()))

    def _role_of_label(self, *, truths_elsewhere: bool) -> str:
        """A column such as `label` is the truth, unless only the prediction is missing."""
        has_truths = truths_elsewhere or self._has("truth")
        if has_truths and not self._has("prediction"):
            return "prediction"
        return "truth"

    def _has(self, role: str) -> bool:
        """Whether a column was chosen for this role, or has one of its usual headers."""
        return role in self._chosen or bool(self.named(_USUAL_HEADERS[role]))

    def _refuse_uncounted(self) -> None:
        """Left unread, a column of counts would make each group pass for one message."""
        suspects = self.named(_POSSIBLE_COUNT_HEADERS)
        headers = set(self._columns) - {"", self._chosen.get("segment")}
        if len(headers) <= _MOST_COLUMNS_OF_GROUPS:
            suspects += [column for column in self._free if _GROUP_SIZE.fullmatch(header_key(column))]
        if suspects:
            raise InputError(
                f"{self._origin}: {quote(suspects[0])} may count messages, and then a row is not one message; "
                f"say {keyword('count', suspects[0])}, or rename the column"
            )

    def require(self, role: str, *, truths_elsewhere: bool = False, remedy: str = "") -> str:
        """The column that plays this role. Where none does, the error ends with the remedy."""
        column = self.find(role, truths_elsewhere=truths_elsewhere)
        if column is not None:
            return column
        scores = self.named({"score"})
        if role == "confidence" and scores:
            raise InputError(
                f"{self._origin}: a threshold needs confidences, and {quote(scores[0])} may be correctness "
                f"instead; if it is the confidence, say {keyword('confidence', scores[0])}"
            )
        if likeness_to_header(self._columns) == 0:
            remedy = ", or add a header row if there is none"
        raise InputError(
            f"{self._origin}: no column holds the {role}; its columns are {quoted(self._columns, 12) or 'none'}. "
            f"Name it with {keyword(role)}{remedy}"
        )
