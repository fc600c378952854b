"""Lists, arrays and series to columns of names or of numbers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from costspec.costs.levels import Floats, Ints
from costspec.costs.naming import as_name
from costspec.errors import InputError
from costspec.language.words import quote

MAX_COUNT = 10**15
_CHUNK = 1 << 13
_SMALL_INTEGER = 1 << 15
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-"}

Locate = Callable[[int], str]
"""Says where a row is: "a.csv, line 7"."""


def numbered(name: str) -> Locate:
    return lambda row: f"{name}, row {row + 1:,}"


class Coded(NamedTuple):
    """A column of names: `names[codes[row]]`, where None is a null. A name may be unused or repeated."""

    codes: Ints
    names: Sequence[str | None]

    def take(self, rows: Any) -> "Coded":
        return Coded(self.codes[rows], self.names)

    def name(self, row: int) -> str | None:
        return self.names[int(self.codes[row])]

    def tolist(self) -> list[str | None]:
        return [self.names[code] for code in self.codes.tolist()]

    @staticmethod
    def concat(parts: Sequence["Coded"]) -> "Coded":
        merged = encode([name for part in parts for name in part.names])
        starts = np.cumsum([0, *(len(part.names) for part in parts)])
        codes = [merged.codes[start:][part.codes] for start, part in zip(starts, parts, strict=False)]
        return Coded(np.concatenate(codes), merged.names)


def _library(values: object) -> str:
    return type(values).__module__.partition(".")[0]


def encode(values: Any, what: str = "the column") -> Coded:
    if isinstance(values, Coded):
        return values
    if isinstance(values, str | bytes | Mapping | set | frozenset) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list, array or series with one name per message")
    shape = getattr(values, "shape", ())
    if len(shape) > 1:
        raise InputError(f"{what} must have one name per message, but its shape is {tuple(shape)}")
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    elif _library(values) in ("pandas", "polars", "pyarrow"):
        return _encode_series(values, what)
    elif hasattr(values, "__array__"):
        values = np.asarray(values)
        if values.dtype.kind in "iu" and values.size:
            return _encode_integers(values)
        if values.dtype.kind == "M":
            moments, codes = np.unique(values, return_inverse=True)
            return Coded(
                codes, [None if day == "NaT" else day for day in np.datetime_as_string(moments, "auto").tolist()]
            )
        values = values.tolist()
    try:
        return _encode_list(values if isinstance(values, list | tuple) else list(values))
    except TypeError:
        raise InputError(f"{what} must have one name per message, but it holds lists or mappings") from None


def _encode_list(values: Sequence[Any]) -> Coded:
    seen: dict[Any, int] = defaultdict(count().__next__)
    parts: list[Ints] = [np.empty(0, np.uint8)]
    for start in range(0, len(values), _CHUNK):
        chunk = values[start : start + _CHUNK]
        codes = itemgetter(*chunk)(seen) if len(chunk) > 1 else (seen[chunk[0]],)
        small = len(seen) <= 256
        parts.append(np.frombuffer(bytearray(codes), np.uint8) if small else np.array(codes, np.int32))
    return Coded(np.concatenate(parts), [name if type(name) is str else as_name(name) for name in seen])


def _encode_integers(values: NDArray[Any]) -> Coded:
    # Read as unsigned, a negative number is huge, so one pass checks both ends.
    highest = int(values.view(values.dtype.str.replace("i", "u")).max())
    if highest < min(_SMALL_INTEGER, np.iinfo(values.dtype).max):
        codes = values.astype(np.int64) if values.dtype == np.uint64 else values
        return Coded(codes, list(map(str, range(highest + 1))))
    distinct, codes = np.unique(values, return_inverse=True)
    return Coded(codes, list(map(str, distinct.tolist())))


def _encode_series(series: Any, what: str) -> Coded:
    """Each library finds its own distinct values, so no string becomes a Python object twice."""
    if _library(series) == "pandas":
        if isinstance(series.dtype, np.dtype):
            return encode(series.to_numpy(), what)
        codes, distinct = series.factorize()
        return Coded(codes + 1, [None, *map(as_name, distinct.tolist())])
    if _library(series) == "polars":
        if not series.dtype.is_numeric() and not series.dtype.is_nested():
            distinct = series.drop_nulls().unique().cast(str)
            codes = series.cast(str).replace_strict(distinct, range(1, len(distinct) + 1), default=0)
            return Coded(codes.to_numpy(), [None, *distinct.to_list()])
        return encode(series.to_list() if series.has_nulls() else series.to_numpy(), what)
    try:
        whole = series.combine_chunks() if hasattr(series, "combine_chunks") else series
        encoded = whole.dictionary_encode()
    except NotImplementedError:
        return encode(series.to_pylist(), what)
    codes = encoded.indices.cast("int32").fill_null(len(encoded.dictionary)).to_numpy()
    return Coded(codes, [*map(as_name, encoded.dictionary.to_pylist()), None])


def read_number(cell: object) -> float:
    """A number as people type it: 0.85, 0,85 or 85%. NaN where it is missing."""
    text = as_name(cell)
    text = "" if text is None else "".join(text.lower().split()).replace("−", "-").lstrip("'")
    if text in _MISSING:
        return np.nan
    text = text.replace(",", ".")
    if text.endswith("%"):
        digits, _, exponent = text[:-1].partition("e")
        text = f"{digits}e{int(exponent or 0) - 2}"  # shifted as text, so that 70% is exactly 0.7
    return float(text)


def numbers(values: Any, what: str, locate: Locate) -> Floats:
    try:
        array = np.empty(()) if isinstance(values, Coded) else np.asarray(values)
        if isinstance(values, np.ma.MaskedArray):
            array = np.where(np.ma.getmaskarray(values), np.nan, array)
        if array.dtype.kind in "fiub" and array.ndim == 1:
            # float32 stays as it is: widened, its 0.7 would fall below a threshold of 0.7.
            return array if array.dtype.kind == "f" else array.astype(np.float64)
    except (ValueError, TypeError, OverflowError):
        pass
    column = encode(values, what)
    with suppress(ValueError):  # plain numbers, all at once
        return np.array(column.names, np.float64)[column.codes]
    return _parse_each(column, read_number, f"{what} is not a number", locate)


def _read_count(cell: str | None) -> int:
    text = (cell or "").strip()
    if re.fullmatch(r"[1-9][0-9]{0,2}([, '\u00a0\u202f][0-9]{3})+", text):
        text = re.sub("[^0-9]", "", text)
    found = re.fullmatch(r"([0-9]+)([.,](0|00|0000+))?", text)  # 1.000 could be one or a thousand
    if not found or int(found[1]) > MAX_COUNT:
        raise ValueError(text)
    return int(found[1])


def counts(values: Any, locate: Locate) -> Ints:
    problem = "a count must be a whole number of 0 or more, written without a point"
    return _parse_each(encode(values, "count"), _read_count, problem, locate).astype(np.int64)


def _parse_each(column: Coded, parse: Callable[[str | None], float], problem: str, locate: Locate) -> NDArray[Any]:
    parsed = np.zeros(len(column.names))
    for code in np.unique(column.codes).tolist():
        try:
            parsed[code] = parse(column.names[code])
        except ValueError:
            row = int(np.argmax(column.codes == code))
            raise InputError(
                f"{locate(row)}: {problem}: {quote(column.names[code] or '')}; mend it, and any like it"
            ) from None
    return parsed[column.codes]
