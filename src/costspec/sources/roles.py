"""Which column is the truth, which the prediction, and so on. Where two fit, the user is asked."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest

from costspec.costs.naming import class_number
from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.names import Speller
from costspec.language.words import listing, quote, quoted
from costspec.sources.columns import NESTED
from costspec.sources.headers import (
    LABEL_HEADERS,
    LAST_RESORT_HEADERS,
    NOUNS,
    ROLE_WORDS,
    UNNAMED,
    USUAL_HEADERS,
    header_key,
    likeness_to_header,
    mentions,
    role_named,
    words_of,
)
from costspec.sources.numbers import read_number
from costspec.sources.tables.base import Cells, Chosen, Hints, Table

_AXES = ("truth", "prediction")
# Their columns may play another role as well.
_SECOND_ROLES = ("segment", "handed")
_SCORE_WORDS = {"score", "scores", *ROLE_WORDS["confidence"]}
_NAME_WORDS = {"name", "names", "text", "str", "string", *NOUNS, *ROLE_WORDS["truth"], *ROLE_WORDS["prediction"]}
_PREDICTION_WORDS = {"name", "y", "top", "output", "answer", *NOUNS, *ROLE_WORDS["prediction"]}


def columns_named(table: Table, name: str) -> list[str]:
    """Those with exactly this name; failing that, whatever their case, spaces and punctuation."""
    exact = [column for column in table.columns if column == name]
    return exact or [column for column in table.columns if header_key(column) == header_key(name)]


def no_such_column(origin: str, columns: Sequence[str], name: str, purpose: str) -> InputError:
    """The error for a name that fits no column."""
    problem = f"{origin}: no column is named {quote(name)} (for {purpose})"
    meant = Speller(columns).nearest(name)
    if meant:
        return InputError(f"{problem}; did you mean {quote(meant)}?")
    return InputError(f"{problem}; its columns are {quoted(columns, 12)}")


def unused_hints(tables: Sequence[Table], hints: Hints) -> Iterator[tuple[str, str]]:
    """Each hint that bears on none of these tables, as a keyword and its value."""
    for name in hints.ignored:
        if not any(columns_named(table, name) or f"ignore {name}" in table.used_hints for table in tables):
            yield "ignore", name
    for option, value in (("sheet", hints.sheet), ("rows", hints.matrix_rows)):
        if value is not None and not any(option in table.used_hints for table in tables):
            yield option, value


class Roles:
    """The columns of one table, by role. One that was chosen wins over a usual header, and that over a likely one."""

    def __init__(
        self, table: Table, chosen: Chosen, hints: Hints, *, truths_elsewhere: bool = False, keep_numbers: bool = False
    ) -> None:
        self._keep_numbers = keep_numbers
        self.table = table
        self._hints = hints
        self._truths_elsewhere = truths_elsewhere
        self.chosen = {role: self._column_named(name, role) for role, name in chosen.items()}
        ignored = {column for name in hints.ignored for column in columns_named(table, name)}
        for role, column in self.chosen.items():
            if column in ignored and table.roles is None:
                raise InputError(
                    f"{quote(column)} is given for both {option_for(role)} and {keyword('ignore')}; drop one"
                )
        if table.roles is not None:
            optional = ("id", "text")
            self.chosen = {
                role: name for role, name in self.chosen.items() if name not in ignored or role not in optional
            }
        taken = {column for role, column in self.chosen.items() if not role.startswith(_SECOND_ROLES)}
        self._free = [column for column in table.columns if column not in taken and column not in ignored]
        self._heads: dict[str, Cells] = {}
        self._candidates: dict[str, list[str]] = {}

    def _column_named(self, name: str, role: str) -> str:
        matches = columns_named(self.table, name)
        if len(matches) > 1:
            raise InputError(f"{self.table.name}: {len(matches)} columns are named {quote(name)}; rename one")
        if not matches:
            raise no_such_column(self.table.name, self.table.columns, name, option_for(role))
        return matches[0]

    def set_aside(self, columns: Collection[str]) -> None:
        """Keeps these columns from being taken for any role."""
        self._free = [column for column in self._free if column not in columns]

    def head(self, column: str) -> Cells:
        """A column's first cells. Those of all that may be asked for are read at once, so that their rows agree."""
        if not self._heads:
            columns = list(dict.fromkeys([*self.chosen.values(), *self._free]))
            # In a dict, what is no column may have any length.
            rows = list(zip_longest(*self.table.head(columns)))
            for position, name in enumerate(columns):
                self._heads[name] = [(row[position] or "").strip() or None for row in rows]
        return self._heads[column]

    def filled(self, column: str) -> list[str]:
        """Those of its first cells that are not empty."""
        return list(filter(None, self.head(column)))

    def holds_names(self, column: str) -> bool:
        """Whether a good part of its first cells are the spec's names; without a spec, whether they are words."""
        cells = self.filled(column)
        is_name = self._hints.is_name or _is_word
        names = set(filter(is_name, set(cells)))
        return 4 * sum(cell in names for cell in cells) > len(cells)

    def unused(self) -> list[str]:
        """The columns of single values that play no role."""
        in_use = {column for role in (*USUAL_HEADERS, *self.chosen) for column in self.candidates(role)}
        free = [column for column in dict.fromkeys(self._free) if column and column not in in_use]
        return [column for column in free if NESTED not in self.head(column)]

    def named(self, names: Collection[str]) -> list[str]:
        """The free columns whose `header_key` is one of these."""
        return [column for column in self._free if header_key(column) in names]

    def candidates(self, role: str) -> list[str]:
        """The columns that suit this role best."""
        if role in self.chosen:
            return [self.chosen[role]]
        if role not in self._candidates:
            candidates = self._suited(role) if self._free else []
            # The segment takes a second role only where no other column can.
            besides = [column for column in candidates if column not in self.chosen.values()]
            self._candidates[role] = besides or candidates
        return self._candidates[role]

    def first(self, *roles: str) -> dict[str, str]:
        """A column for each of these roles that has any."""
        return {role: columns[0] for role in roles if (columns := self.candidates(role))}

    def find(self, role: str) -> str | None:
        """The column that plays this role, if one does. Several that could are an error."""
        candidates = self.candidates(role)
        if len(candidates) <= 1:
            return next(iter(candidates), None)
        problem = f"{self.table.name}: {quoted(candidates)} could each be the {role}"
        if len(set(candidates)) == 1:
            raise InputError(f"{problem}; rename one")
        remedy = f"choose with {keyword(role, candidates[0])} or {keyword(role, candidates[1])}"
        if role == "prediction":
            remedy += self._as_systems(candidates)
        raise InputError(f"{problem}; {remedy}")

    def _as_systems(self, columns: Sequence[str]) -> str:
        if len(columns) < 2:
            return ""
        each = " ".join(keyword("system", f"{self.table.name}#{column}") for column in columns[:4])
        return f". If each is a system of its own, give them as {each}"

    def _suited(self, role: str) -> list[str]:
        if role == "confidence":
            return self._confidences()
        usual = self.named(USUAL_HEADERS.get(role, ()))
        if role not in _AXES:
            return usual or self.named(LAST_RESORT_HEADERS.get(role, ()))
        if role == "truth" and self._truths_elsewhere:
            return usual
        labels = self.named(LABEL_HEADERS)
        if labels and role == self._role_of_label():
            usual += labels
        if not usual and role in self.table.usual_roles:
            usual = [column for column in self._free if column == self.table.usual_roles[role]]
        candidates = usual or self.named(LAST_RESORT_HEADERS[role])
        partnered = [] if self._keep_numbers and candidates else self._partnered(role)
        if partnered and not self._has(role):
            candidates = usual + partnered
        elif not usual and not any(map(self.holds_names, candidates if self._mentioning(role) else ())):
            candidates = self._likely(role) or candidates
        if not candidates and (role == "truth" or self._truths_elsewhere):
            candidates = self._only_column()
        return self._with_names_for_numbers(role, candidates)

    def _mentioning(self, role: str) -> list[str]:
        return [column for column in self._free if mentions(column, role) and _SCORE_WORDS.isdisjoint(words_of(column))]

    def _likely(self, role: str) -> list[str]:
        """Such as `predicted_node`, if it holds names, and `prediction_time` does not."""
        return [column for column in self._mentioning(role) if self.holds_names(column)]

    def _partnered(self, role: str) -> list[str]:
        """Such as `expected_tool`, beside `predicted_tool`."""
        other = _AXES[role == "truth"]
        subjects = [set(words_of(column)) - ROLE_WORDS[other] for column in self._mentioning(other)]
        partnered = [
            column for column in self._mentioning(role) if set(words_of(column)) - ROLE_WORDS[role] in subjects
        ]
        if self._hints.is_name is None:
            return [column for column in partnered if NESTED not in self.head(column)]
        return list(filter(self.holds_names, partnered))

    def _only_column(self) -> list[str]:
        columns = [column for column in self.table.columns if column not in ("", UNNAMED)]
        if (
            len(columns) != 1
            or columns[0] not in self._free
            or role_named(columns[0])
            or mentions(columns[0], "prediction")
        ):
            return []
        if self.holds_names(columns[0]):
            return columns
        return []

    def _role_of_label(self) -> str:
        """A column such as `label` is the truth, unless only the prediction is missing."""
        if self._has("prediction"):
            return "truth"
        if self._truths_elsewhere or self._has("truth"):
            return "prediction"
        return "prediction" if self._likely("truth") and not self._likely("prediction") else "truth"

    def _has(self, role: str) -> bool:
        """Whether a column was chosen for this role, or has one of its usual headers."""
        return role in self.chosen or bool(self.named(USUAL_HEADERS[role]))

    def _with_names_for_numbers(self, role: str, candidates: list[str]) -> list[str]:
        """Where a column holds class numbers that mean nothing by themselves, another may hold their names."""
        others = [column for column in self._free if column and likeness_to_header([column]) == 0]
        others += [column for column in self.named(LABEL_HEADERS) if column in candidates]
        if not candidates or not others or self._keep_numbers:
            return candidates
        numbered = [column for column in candidates if self._holds_bare_numbers(column)]
        if len(numbered) != 1 or any(column not in others for column in candidates if column not in numbered):
            return candidates
        # The predictions of a perfect run go with the truths' names too.
        taken = self.candidates("truth") if role == "prediction" else []
        others = [column for column in others if column not in taken and not mentions(column, _AXES[role == "truth"])]
        twins = [column for column in others if self._names_the_numbers(column, numbered[0])]
        return [column for column in twins if mentions(column, role)] or twins or candidates

    def _names_the_numbers(self, column: str, numbered: str) -> bool:
        """Whether its header says so, and each number goes with one name, in every row."""
        words = set(words_of(column))
        is_related = not words.isdisjoint({*words_of(numbered), *_NAME_WORDS})
        if not is_related or not self.holds_names(column) or not any(map(_is_word, self.filled(column))):
            return False
        if not _go_together(self.head(numbered), self.head(column)):
            return False
        groups = self.table.summarise({"truth": numbered, "prediction": column}, ())
        return _go_together(groups.plain("truth"), groups.plain("prediction"))

    def _holds_bare_numbers(self, column: str) -> bool:
        cells = set(self.filled(column))
        if not cells or any(class_number(cell) is None and cell != "-1" for cell in cells):
            return False
        return self._hints.is_spelt is None or not all(map(self._hints.is_spelt, cells))

    def is_a_rivals(self, column: str) -> bool:
        """Whether it is named after another system here, as `old_escalated` is where `new` is the prediction."""
        prediction = self.chosen.get("prediction")
        if prediction is None:
            return False
        words = set(words_of(column))

        def is_named_after(system: str) -> bool:
            own_words = set(words_of(system)) - _PREDICTION_WORDS
            return bool(own_words) and own_words < words

        rivals = [other for other in self._free if other not in self.candidates("truth") and is_named_after(other)]
        return not is_named_after(prediction) and any(map(self.holds_names, rivals))

    def _confidences(self) -> list[str]:
        usual = self.named(USUAL_HEADERS["confidence"])
        predictions = self.candidates("prediction")
        if len(predictions) != 1:
            return usual
        (prediction,) = predictions
        if prediction == self.table.usual_roles.get("prediction"):
            return [column for column in self._free if column == self.table.usual_roles["confidence"]]
        is_usual = header_key(prediction) in USUAL_HEADERS["prediction"] | LABEL_HEADERS
        if is_usual and usual:
            return usual
        if header_key(prediction) == "label" and "prediction" not in self.chosen and self.named({"score"}):
            return self.named({"score"})  # only beside `label`, as Hugging Face writes it
        own = [column for column in self._free if self._is_score_of(column, prediction)]
        if not own and self._hints.is_one_of_several and any(map(self.holds_names, self._rivals(prediction))):
            return []  # a confidence that does not say whose it is may be another system's
        return own or usual

    def _rivals(self, prediction: str) -> list[str]:
        if header_key(prediction) in USUAL_HEADERS["prediction"]:
            return []
        truths = self.candidates("truth")
        return [column for column in self._free if column != prediction and column not in truths]

    def _is_score_of(self, column: str, prediction: str) -> bool:
        """As `conf_a` is of `pred_a`. A score that is only ever 0 or 1 is correctness."""
        words = set(words_of(column))
        own_words = set(words_of(prediction))
        if words.isdisjoint(_SCORE_WORDS) or words <= _SCORE_WORDS:
            return False
        if words - _SCORE_WORDS - _PREDICTION_WORDS != own_words - _PREDICTION_WORDS:
            return False
        with suppress(ValueError):
            return not set(map(read_number, self.filled(column))) <= {0, 1} or mentions(column, "confidence")
        return False

    def require(self, roles: Sequence[str], remedy: str = "") -> dict[str, str]:
        """The column that plays each role. One error names all that are missing, and ends with the remedy."""
        found = {role: self.find(role) for role in roles}
        missing = [role for role, column in found.items() if column is None]
        if not missing:
            return {role: column for role, column in found.items() if column is not None}
        for role in missing:
            if role in self.table.lacks:
                raise InputError(f"{self.table.name}: {self.table.lacks[role]}")
        scores = self.named({"score"})
        if missing == ["confidence"] and scores:
            raise InputError(
                f"{self.table.name}: a threshold needs confidences, and {quote(scores[0])} may be correctness "
                f"instead; if it is the confidence, say {keyword('confidence', scores[0])}"
            )
        raise InputError(self._missing(missing, found, remedy))

    def _missing(self, missing: Sequence[str], found: Mapping[str, str | None], remedy: str) -> str:
        columns = self.table.columns
        names = [column for column in self._free if column not in found.values() and self.holds_names(column)]
        options = list(map(keyword, missing))
        is_name = self._hints.is_name
        if is_name and any(map(is_name, columns)) and likeness_to_header(columns) == 0:
            remedy = ", or add a header row if there is none"
        elif is_name and len(missing) == len(names) == 1 and missing[0] in _AXES:
            options = [keyword(missing[0], names[0])]
        elif "prediction" in missing and "truth" not in missing and len(names) > 1:
            remedy = self._as_systems(names)
        elif set(missing).isdisjoint(_AXES):
            remedy = ""
        each = listing((f"the {role}" for role in missing), last="or")
        return (
            f"{self.table.name}: no column holds {each}; its columns are {quoted(columns, 12) or 'none'}. "
            f"Name {'it' if len(missing) == 1 else 'them'} with {listing(options)}{remedy}"
        )


def option_for(role: str) -> str:
    """The argument that names a role's column. A second column of hand-offs has the role `handed_2`."""
    return keyword("by" if role == "segment" else role.partition("_")[0])


def _go_together(first: Sequence[str | None], second: Sequence[str | None]) -> bool:
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def _is_word(cell: str) -> bool:
    return class_number(cell) is None and any(map(str.isalpha, cell))
