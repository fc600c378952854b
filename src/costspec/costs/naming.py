"""Which of the spec's names a name in data means."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from costspec.errors import InputError
from costspec.language.labels import by_number
from costspec.language.names import Speller, Spellings, as_name
from costspec.language.spec import Spec
from costspec.language.words import quote, quoted

# Written so that SQL engines read it as Python does.
CLASS_NUMBER = "(?:LABEL_)?([0-9]{1,9})(?:[.]0+)?"

_CLASS_NUMBER = re.compile(rf"\s*{CLASS_NUMBER}\s*")


def class_number(name: str) -> int | None:
    """The integer that `3`, `3.0` or `LABEL_3` stands for."""
    match = _CLASS_NUMBER.fullmatch(name)
    return int(match[1]) if match else None


class Naming:
    """The spec's truths and hand-off names, and the ways in which data may spell them."""

    def __init__(self, spec: Spec) -> None:
        self.truths = spec.truths
        self.handoff = spec.handoff_names[0]
        self._handoff_names = spec.handoff_names
        self._spellings = Spellings(spec.truths + spec.handoff_names)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.truths)

    def spelt(self, name: str | None) -> str | None:
        """The name as the spec spells it."""
        return None if name is None else self._spellings.spelt(name)

    def means_handoff(self, cell: str) -> bool:
        """Whether this spells one of the hand-off's names."""
        return self.spelt(cell) in self._handoff_names

    def meaning(self, cell: str | None, numbering: Sequence[str] | None) -> str | None:
        """The spec's name that a cell stands for, if any.

        Under a numbering, an integer is a position among its classes, and the one after the last is the hand-off.
        """
        if not numbering or not cell or (number := class_number(cell)) is None:
            return self.spelt(cell)
        if number == len(numbering):
            return self.handoff
        return numbering[number] if number < len(numbering) else None

    def cell_for(self, name: str, numbering: Sequence[str] | None) -> str:
        """A cell whose `meaning` is this name, although the name may itself look like an integer."""
        if numbering and class_number(name) is not None and name in numbering:
            return str(numbering.index(name))
        return name

    def hint(self, name: str) -> str:
        """What to say of a name that is no truth."""
        fits = self._spellings.fits(name)
        if len(fits) > 1:
            return f"could be {quoted(fits, last='or')}"
        if fits:
            return "a hand-off name: list it under out_of_scope too"
        nearest = self._speller.nearest(name, 0) or ""
        hint = f"nearest label: {quote(nearest)}"
        # With only a few letters to go on, a Windows code page can be mistaken for another.
        if not name.isascii() and not nearest.isascii():
            hint += "; if letters look wrong, save the files as UTF-8"
        return hint

    def require(self, name: object, what: str) -> str:
        """The name as the spec spells it, or an error about `what` it was meant to be."""
        text = as_name(name) or ""
        spelt = self.spelt(text)
        if spelt is None:
            raise InputError(f"{what} {quote(text)} is not in the spec ({self.hint(text)})")
        return spelt

    def classes(self, names: Iterable[object]) -> tuple[str, ...]:
        """A classifier's classes, in its order, as the spec spells them."""
        if isinstance(names, Mapping):
            numbered = by_number(names)
            if numbered is None or not numbered.ordered:
                raise InputError("classes must be numbered from 0, with no gaps")
            names = numbered.names
        if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
            raise InputError("classes must be a list of names, in the order of their numbers")
        spelt = tuple(self.require(name, "the class") for name in names)
        if not spelt:
            raise InputError("classes is empty; list the names in the order of their numbers")
        if len(set(spelt)) < len(spelt):
            raise InputError(f"the class {quote(max(spelt, key=spelt.count))} is listed twice")
        return spelt
