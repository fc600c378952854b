"""Data frames of any engine. One query counts them where they are, and only the counts come back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import narwhals as nw
import numpy as np

from costspec.errors import CostspecError, InputError
from costspec.sources.columns import Coded, Locate, encode
from costspec.sources.pairing import Aligned, refuse_missing, refuse_repeated, refuse_unnamed
from costspec.sources.rows import Rows
from costspec.sources.tables.base import Chosen, Table


@contextmanager
def engine_errors(name: str) -> Iterator[None]:
    try:
        yield
    except CostspecError:
        raise
    except Exception as error:  # each engine has its own exceptions
        if str(error) == "Query interrupted":  # DuckDB's form of Ctrl-C
            raise KeyboardInterrupt from None
        cause = str(error).strip().split("\n")[0]
        raise InputError(f"{name}: cannot be read ({cause}); check its columns and their types") from error


def _collect(frame: Any) -> dict[str, Any]:
    """A query's result, by column, without the pyarrow that narwhals would ask for."""
    if frame.implementation.is_duckdb() or frame.implementation.is_spark_like():
        native = frame.to_native()
        rows = native.fetchall() if frame.implementation.is_duckdb() else native.collect()
        return {name: [row[position] for row in rows] for position, name in enumerate(native.columns)}
    eager = frame.lazy().collect()
    return {name: eager[name].to_native() for name in eager.columns}


class Frame(Table):
    def __init__(self, native: Any, name: str = "the data frame") -> None:
        self.name = name
        with engine_errors(name):
            self._frame = nw.from_native(native)
            self._fields = dict(_fields(self._frame.collect_schema()))
        self.columns = list(self._fields)
        self.engine = self._frame.implementation
        self.has_order = not self.engine.is_spark_like()

    def _select(self, chosen: Chosen) -> Any:
        return self._frame.select(**{role: self._fields[column][0] for role, column in chosen.items()})

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        if not self.has_order:
            raise InputError(
                f"{self.name}: Spark's rows have no order and stay in Spark; use an id column and a fixed threshold"
            )
        with engine_errors(self.name):
            selected = self._select({f"c{position}": column for position, column in enumerate(columns)})
            if self.engine.is_duckdb():
                values = _duckdb_columns(selected.to_native())
            else:
                values = list(_collect(selected).values())
        return values, lambda row: f"{self.name}, data row {row + 1:,}"

    def _keyed(self, chosen: Chosen, thresholds: Sequence[float], side: str = "") -> Any:
        """The chosen columns, and one flag for each thing that the confidence decides."""
        columns = {role: self._fields[column][0] for role, column in chosen.items()}
        if thresholds:
            confidence, dtype = self._fields[chosen["confidence"]]
            columns["confidence"] = confidence = confidence if dtype.is_float() else confidence.cast(nw.Float64)
            columns["nan"] = confidence.is_nan()
            for position, threshold in enumerate(thresholds):
                columns[f"over{position}"] = confidence >= self._precision(chosen)(threshold).item()
        return self._frame.select(**{side + role: column for role, column in columns.items()})

    def _precision(self, chosen: Chosen) -> Any:
        narrow = "confidence" in chosen and self._fields[chosen["confidence"]][1] == nw.Float32
        return np.float32 if narrow else np.float64

    def _rows(self, chosen: Chosen, counted: dict[str, Any], side: str = "") -> Rows:
        rows = Rows.of(self.name, {role: counted[side + role] for role in chosen}, None)
        count = np.asarray(counted["rows"], np.int64) * (1 if rows.count is None else rows.count)
        confidence = None if rows.confidence is None else rows.confidence.astype(self._precision(chosen))
        return Rows(self.name, rows.names, confidence, count)

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        if self.engine.is_pandas_like() or self.engine.is_pyarrow():  # both encode twice as fast as they group
            return super().summarise(chosen, thresholds)
        with engine_errors(self.name):
            counted = _count(self._keyed(chosen, thresholds))
        return self._rows(chosen, counted)

    def frame(self, chosen: Chosen) -> tuple["Frame", Chosen]:
        return self, chosen

    def joins(self, other: "Frame") -> bool:
        return self.engine == other.engine and not self.engine.is_pandas_like()

    def join(
        self, chosen: Chosen, thresholds: Sequence[float], other: "Frame", its: Chosen, its_thresholds: Sequence[float]
    ) -> Aligned:
        """Both tables' rows, paired by id and counted, in the engine."""
        with engine_errors(f"{self.name} with {other.name}"):
            a, b = (self._keyed(chosen, thresholds, "a_").lazy(), other._keyed(its, its_thresholds, "b_").lazy())
            types = self._fields[chosen["id"]][1], other._fields[its["id"]][1]
            if not all(dtype.is_integer() for dtype in types) or types[0] != types[1]:
                a = a.with_columns(nw.col("a_id").cast(nw.String).str.strip_chars())
                b = b.with_columns(nw.col("b_id").cast(nw.String).str.strip_chars())
            totals = _check_ids(self.name, a, "a_id"), _check_ids(other.name, b, "b_id")
            counted = _count(a.join(b, left_on="a_id", right_on="b_id"))
            paired = int(np.sum(np.asarray(counted["rows"], np.int64)))
            sides = (self, other, a, b, "a_id", "b_id"), (other, self, b, a, "b_id", "a_id")
            for total, (has, lacks, left, right, key, its_key) in zip(totals, sides, strict=True):
                if total > paired:
                    alone = left.join(right, left_on=key, right_on=its_key, how="anti")
                    refuse_missing(has.name, lacks.name, total - paired, _examples(alone, key))
        without_id = {role: column for role, column in its.items() if role != "id"}
        return Aligned(self._rows(chosen, counted, "a_"), other._rows(without_id, counted, "b_"), slice(None))


def _count(keyed: Any) -> dict[str, Any]:
    """The counting query. Within a group any confidence serves for all, and any id as an example."""
    columns = keyed.collect_schema().names()
    samples = [name for name in columns if name.endswith(("confidence", "_id"))]
    keys = [name for name in columns if name not in samples]
    return _collect(keyed.group_by(keys).agg(nw.len().alias("rows"), *(nw.col(name).min() for name in samples)))


def _examples(frame: Any, key: str) -> list[str]:
    return list(map(str, _collect(frame.select(key).sort(key).head(3))[key]))


def _check_ids(name: str, frame: Any, key: str) -> int:
    """The number of rows, once each is seen to have an id of its own."""
    uses = frame.group_by(key).agg(nw.len().alias("uses"))
    unnamed, repeated = nw.col(key).is_null(), nw.col("uses") > 1
    sums = {
        "rows": nw.col("uses"),
        "unnamed": unnamed.cast(nw.Int64) * nw.col("uses"),
        "repeated": repeated.cast(nw.Int64),
    }
    found = {
        what: int(encode(total).name(0) or 0)
        for what, total in _collect(uses.select(**{k: v.sum() for k, v in sums.items()})).items()
    }
    if found["unnamed"]:
        refuse_unnamed(name, found["unnamed"])
    if found["repeated"]:
        refuse_repeated(name, found["repeated"], _examples(uses.filter(repeated), key))
    return found["rows"]


def _fields(schema: Any, above: tuple[str, Any] | None = None) -> Iterator[tuple[str, tuple[Any, Any]]]:
    """Each column's expression and type. A struct's fields are columns too."""
    for key, dtype in schema.items():
        name, column = (f"{above[0]}.{key}", above[1].struct.field(key)) if above else (str(key), nw.col([key]))
        if isinstance(dtype, nw.Struct):
            yield from _fields(dtype.to_schema(), (name, column))
        else:
            yield name, (column, dtype)


def duckdb_text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def _duckdb_columns(relation: Any) -> list[Any]:
    """Columns with few distinct strings come back as codes, so that no string is copied once per row."""
    enums: dict[str, list[str]] = {}
    for name, dtype in zip(relation.columns, relation.types, strict=True):
        if str(dtype) == "VARCHAR" and len(relation.project(name).limit(50_000).distinct().fetchall()) < 25_000:
            enums[name] = [value for (value,) in relation.project(f"coalesce({name}, '')").distinct().fetchall()]
    coded = {name: names for name, names in enums.items() if names and "\0" not in "".join(names)}

    def expression(name: str) -> str:
        if name not in coded:
            return name
        literals = ", ".join(map(duckdb_text, coded[name]))
        return f"enum_code(CAST(coalesce({name}, '') AS ENUM({literals}))) AS {name}"

    arrays = relation.project(", ".join(map(expression, relation.columns))).fetchnumpy()
    return [Coded(array, coded[name]) if name in coded else array for name, array in arrays.items()]
