"""A column that records the system's own hand-offs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from costspec.costs.naming import Naming
from costspec.data.coded import Coded
from costspec.data.rows import Rows, plain_id
from costspec.errors import InputError
from costspec.keywords import keyword
from costspec.language.names import fold
from costspec.language.words import quote, quoted
from costspec.sources.roles import columns_named
from costspec.sources.tables.base import Table

_TRUE = {"true", "t", "yes", "y", "1", "x"}
_FALSE = {"false", "f", "no", "n", "0", ""}


def _plain(cell: str | None) -> str:
    return fold(plain_id(cell))


def as_flag(cell: str | None) -> bool | None:
    """None for a cell that is neither true nor false. An empty one is false."""
    mark = _plain(cell)
    if mark in _TRUE or mark in _FALSE:
        return mark in _TRUE
    return None


class Handed(NamedTuple):
    """Rows are hand-offs where the column has this value; or without one, where it is true."""

    column: str
    value: str | None

    @staticmethod
    def of(written: str, tables: Sequence[Table]) -> "Handed":
        """From COLUMN or COLUMN=VALUE. A column's own name may hold the sign."""
        column, equals, value = written.partition("=")
        if not equals or any(written in table.columns for table in tables):
            return Handed(written, None)
        return Handed(column, value)

    def require_value(self, tables: Sequence[Table], origin: str) -> None:
        """A value that no row has is more likely a slip than a run without hand-offs."""
        if self.value is None:
            return
        cells = [cell for table in tables for cell in table.distinct(columns_named(table, self.column)[0])]
        if _plain(self.value) not in map(_plain, cells):
            raise InputError(
                f"{origin}: no row has {quote(self.value)} in {quote(self.column)}, which holds "
                f"{quoted(dict.fromkeys(filter(None, cells)))}; name one of those, or if nothing was handed off, "
                f"say {keyword('ignore', self.column)} in place of {keyword('handed')}"
            )

    def apply(self, rows: Rows, naming: Naming) -> Rows:
        """The rows, with the hand-off as the prediction of those that are marked."""
        names = dict(rows.names)
        codes, cells = names.pop("handed")
        flags = [as_flag(cell) if self.value is None else _plain(cell) == _plain(self.value) for cell in cells]
        unclear = np.array([flag is None for flag in flags], np.bool_)[codes]
        if unclear.any():
            row = int(unclear.argmax())
            raise InputError(
                f"{rows.place(row)}: {quote(cells[codes[row]] or '')} in {quote(self.column)} is neither true nor "
                f"false; say which value is a hand-off, as in {keyword('handed', f'{self.column}=VALUE')}"
            )
        prediction = names["prediction"]
        is_handed = np.array(flags, np.bool_)[codes]
        with_handoffs = np.where(is_handed, len(prediction.names), prediction.codes.astype(np.int64))
        names["prediction"] = Coded(with_handoffs, [*prediction.names, naming.cell_for(naming.handoff, rows.numbering)])
        return replace(rows, names=names)
