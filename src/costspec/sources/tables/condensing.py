"""Free text, made fit to count: outputs that `answers` reads alike become one as the file streams by."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from costspec.costs.answers.extraction import SlowPattern
from costspec.costs.answers.reader import Answer
from costspec.sources.tables.duck import run

_NUMBERS = count()


class _Examples:
    """The first cell for each answer, which stands for all the later ones."""

    def __init__(self, read: Callable[[str], Answer]) -> None:
        self._read = read
        self._first: dict[Answer, str] = {}
        self._is_too_slow = False

    def stand_in(self, cell: str, text: str) -> str:
        if self._is_too_slow:
            return cell
        try:
            answer = self._read(text)
        except SlowPattern:  # resolving meets it again, and knows the row
            self._is_too_slow = True
            return cell
        if answer.is_extracted or answer.is_loose or answer.is_refusal:
            return self._first.setdefault(answer, cell)
        return cell


@contextmanager
def stand_ins(read: Callable[[str], Answer]) -> Iterator[str]:
    """The name of an SQL function from a cell and its text to a cell that is read alike."""
    name = f"stand_in_{next(_NUMBERS)}"
    function = _Examples(read).stand_in
    run(lambda database: database.create_function(name, function, ["VARCHAR", "VARCHAR"], "VARCHAR", side_effects=True))
    try:
        yield name
    finally:
        run(lambda database: database.remove_function(name))
