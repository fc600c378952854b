"""The tables that a spec names: a column of teams or marks, or a matrix of costs."""

from collections.abc import Callable, Sequence

from costspec.language.sheets import CostGrid, Entry, IsName


class SheetFiles:
    """`language.sheets.Sheets` on files. `locate` turns a path in the spec into one to open."""

    def __init__(self, locate: Callable[[str], str]) -> None:
        self._locate = locate

    def column(self, reference: str, is_name: IsName) -> Sequence[Entry]:
        """The rows of `FILE#COLUMN` or `FILE#SHEET!COLUMN` that hold a name or a value."""
        raise NotImplementedError

    def matrix(self, reference: str, is_name: IsName) -> CostGrid:
        """The matrix in `FILE` or `FILE#SHEET`."""
        raise NotImplementedError
