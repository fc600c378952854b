"""What to write in the spec so that it reads names that it does not know."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from costspec.costs.answers.extraction import json_object
from costspec.costs.answers.reader import AnswerReader
from costspec.costs.naming import Naming
from costspec.language.spec import Answers
from costspec.language.words import quote, quoted, yaml_name

_REFUSAL = re.compile(
    r"(I(['’]m| am) (sorry|unable|not able|afraid)|I (can['’]?t|cannot|apologi[sz]e|(don['’]t|do not) know)"
    r"|sorry(?=[ ,.!])|unfortunately|as an AI)\b",
    re.IGNORECASE,
)
# What announces a name: `Intent:`, `**Label:**`, `"intent":`, `<intent>`, or fastText's `__label__`.
_LEAD = re.compile(r"""__label__|<\w{1,20}>|"\w{1,20}" ?:|\b\w{1,20}\*{0,2} ?[:=]\*{0,2}""")
_AFTER_A_LEAD = (r"\s*([\w-]+)", r'\s*"([^"]*)"', r"\s*([^<\n]+)")
_WORD = re.compile(r"[\w-]+")
_LOOKS_LIKE_A_NAME = re.compile(r"[^\s{\[\"]\S{0,79}( \S{1,30}){0,4}")
_MOST_LEADS = 5
_SEARCHED_CHARACTERS = 2000
_DEEPEST_KEY = 4


def on_old_names(naming: Naming, names: Sequence[str]) -> list[str]:
    """Only the user knows what an old name became, so the alias is left to fill in."""
    names = [name.strip() for name in names if not naming.spellings_of(name, None)]
    if not names:
        return []
    name = yaml_name(names[0])
    return [
        f"If {quote(names[0])} was renamed or merged, add to the spec, with today's name for NAME:",
        f"  aliases: {{{name}: NAME}}",
        "If it is an intent that is gone:",
        f"  retired: [{name}]",
    ]


def on_predictions(naming: Naming, numbering: Sequence[str] | None, texts: Sequence[str]) -> list[str]:
    """For some unknown predictions, the commonest first. `answers` is only proposed as it is seen to read them."""
    trial = _Trial(naming, numbering, texts)
    proposed = trial.best()
    unread = trial.unread(proposed)
    reader = AnswerReader(naming, numbering, proposed)
    lines = []
    if len(unread) < len(texts):
        example = next(text for text in texts if text not in unread)
        meaning = reader.read(example).name or ""
        verb = "add to the spec" if naming.answers is None else 'replace the spec\'s "answers" with'
        lines += [f"If production reads {quote(example, 40)} as {quote(meaning)}, {verb}:", f"  {_as_yaml(proposed)}"]
    if proposed.refusals != (naming.answers or Answers()).refusals:
        lines.append("Every output that fits a refusal is then a hand-off, even one that goes on to give a name.")
    old_names = []
    free_texts = []
    for text in unread:
        first, *others = reader.parts(text) or [text]
        if not others and _LOOKS_LIKE_A_NAME.fullmatch(first.strip()) and not _holds_a_name(naming, first):
            old_names.append(first)
        else:
            free_texts.append(text)
    lines += on_old_names(naming, old_names)
    if free_texts:
        lines.append(_on_free_text(naming, free_texts[0]))
    return lines


def _on_free_text(naming: Naming, text: str) -> str:
    keys = _keys_with_names(naming, None, text)
    if len(keys) > 1:
        return f'{quoted(keys)} each hold a name; give the one that production reads as "json" under "answers".'
    return (
        f'If production reads {quote(text, 40)} as a name or a hand-off, say how under "answers" in the spec: with '
        '"json" (a key), "pattern" (a regular expression with a group around the name) or "refusals".'
    )


def _holds_a_name(naming: Naming, text: str) -> bool:
    words = _WORD.findall(text)
    return len(words) > 1 and any(map(naming.spelt, words))


def _keys_with_names(naming: Naming, numbering: Sequence[str] | None, text: str) -> list[str]:
    reader = AnswerReader(naming, numbering, Answers(loose=True))
    return [key for key, value in _strings(json_object(text) or {}) if reader.read(value).name is not None]


def _strings(record: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(above) < _DEEPEST_KEY:
            yield from _strings(value, (*above, key))
        elif isinstance(value, str) and key:
            yield ".".join((*above, key)), value


class _Trial:
    """Tries settings on the texts, and keeps each that reads more of them."""

    def __init__(self, naming: Naming, numbering: Sequence[str] | None, texts: Sequence[str]) -> None:
        self._naming = naming
        self._numbering = numbering
        self._texts = texts

    def unread(self, answers: Answers) -> list[str]:
        reader = AnswerReader(self._naming, self._numbering, answers)
        return [text for text in self._texts if reader.read(text).name is None]

    def best(self) -> Answers:
        own = self._naming.answers or Answers()
        extractions = [own] if own.json or own.pattern else [own, *self._extractions(own)]
        candidates = [*extractions, *(replace(each, loose=True) for each in extractions)]
        best = min(candidates, key=lambda each: len(self.unread(each)))
        # Refusals are tried first, so none may catch an apology that goes on to give a name.
        unread = self.unread(best)
        read = [text.lstrip() for text in self._texts if text not in unread]
        starts = [match[0] for text in unread if (match := _REFUSAL.match(text.lstrip()))]
        refusals = [f"{start}*" for start in starts if not any(text.startswith(start) for text in read)]
        return replace(best, refusals=tuple(dict.fromkeys([*own.refusals, *refusals])))

    def _extractions(self, own: Answers) -> Iterator[Answers]:
        keys = {key for text in self._texts for key in _keys_with_names(self._naming, self._numbering, text)}
        if len(keys) > 1:
            return
        if keys:
            yield replace(own, json=keys.pop())
        leads = [lead for text in self._texts for lead in _LEAD.findall(text[-_SEARCHED_CHARACTERS:])]
        with_names = {}
        for lead in islice(sorted(dict.fromkeys(leads), key=leads.count, reverse=True), _MOST_LEADS):
            forms = [replace(own, pattern=lead.replace("*", r"\*") + after) for after in _AFTER_A_LEAD]
            if any(len(self.unread(replace(form, loose=True))) < len(self._texts) for form in forms):
                with_names[lead] = forms
        # With `Intent:` and `Alternative:`, only the user can say which is the answer.
        if len(with_names) == 1:
            yield from with_names.popitem()[1]


def _as_yaml(answers: Answers) -> str:
    settings = []
    if answers.json is not None:
        settings.append(f"json: {yaml_name(answers.json)}")
    if answers.pattern is not None:
        is_plain = answers.pattern.isprintable() and "'" not in answers.pattern
        written = f"'{answers.pattern}'" if is_plain else yaml_name(answers.pattern)
        settings.append(f"pattern: {written}")
    if answers.loose:
        settings.append("loose: true")
    if answers.refusals:
        settings.append(f"refusals: [{', '.join(map(yaml_name, answers.refusals))}]")
    return f"answers: {{{', '.join(settings)}}}"
