"""Data frames of any engine. One query counts them where they are, and only the counts come back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import narwhals as nw
import numpy as np

from costspec.data.rows import Locate, Rows
from costspec.errors import CostspecError, InputError
from costspec.sources.arrays import rows_of
from costspec.sources.tables.base import Chosen, Table

Result = TypeVar("Result")


@contextmanager
def engine_errors(name: str) -> Iterator[None]:
    """Turns whatever an engine raises into an `InputError`."""
    try:
        yield
    except CostspecError:
        raise
    except Exception as error:  # each engine has its own exceptions
        if str(error) == "Query interrupted":  # DuckDB's form of Ctrl-C
            raise KeyboardInterrupt from None
        cause = str(error).strip().split("\n")[0]
        raise InputError(f"{name}: cannot be read ({cause}); check its columns and their types") from error


def collect(query: Any) -> dict[str, Any]:
    """A query's result, by column, without the pyarrow that narwhals would ask for."""
    if query.implementation.is_duckdb():
        rows = query.to_native().fetchall()
    elif query.implementation.is_spark_like():
        rows = query.to_native().collect()
    else:
        eager = query.lazy().collect()
        return {name: eager[name].to_native() for name in eager.columns}
    return {name: [row[position] for row in rows] for position, name in enumerate(query.to_native().columns)}


def count_groups(keyed: Any) -> dict[str, Any]:
    """The counting query. Within a group any confidence serves for all, and any id as an example."""
    columns = keyed.collect_schema().names()
    samples = [name for name in columns if name.endswith(("confidence", "_id"))]
    keys = [name for name in columns if name not in samples]
    return collect(keyed.group_by(keys).agg(nw.len().alias("rows"), *(nw.col(name).min() for name in samples)))


class Field(NamedTuple):
    """A column, or a field within a struct."""

    expression: Any
    dtype: Any

    @property
    def precision(self) -> type[np.floating[Any]]:
        """At which its numbers are compared with a threshold."""
        if self.dtype == nw.Float16:
            return np.float16
        if self.dtype == nw.Float32:
            return np.float32
        return np.float64


def _fields(schema: Any, prefix: str = "", parent: Any = None) -> Iterator[tuple[str, Field]]:
    for key, dtype in schema.items():
        expression = nw.col([key]) if parent is None else parent.struct.field(key)
        if isinstance(dtype, nw.Struct):
            yield from _fields(dtype.to_schema(), f"{prefix}{key}.", expression)
        else:
            yield f"{prefix}{key}", Field(expression, dtype)


class Frame(Table):
    """A pandas, Polars, Arrow, DuckDB or Spark frame. A struct's fields are columns too."""

    def __init__(self, native: Any, name: str = "the data frame") -> None:
        self.name = name
        with engine_errors(name):
            self._frame = nw.from_native(native)
            self.fields = dict(_fields(self._frame.collect_schema()))
        self.columns = list(self.fields)
        self.engine = self._frame.implementation
        self.has_order = not self.engine.is_spark_like()
        if isinstance(self._frame, nw.LazyFrame):
            self.lazy_source = native

    def values(self, columns: Sequence[str]) -> tuple[Sequence[Any], Locate]:
        """From one evaluation of the frame."""
        if not self.has_order:
            raise InputError(
                f"{self.name}: Spark's rows have no order and stay in Spark; use an id column and a fixed threshold"
            )
        expressions = {f"c{position}": self.fields[column].expression for position, column in enumerate(columns)}
        with engine_errors(self.name):
            values = self._evaluate(self._frame.select(**expressions))
        return values, lambda row: f"{self.name}, data row {row + 1:,}"

    def _evaluate(self, query: Any) -> list[Any]:
        if self.engine.is_duckdb():
            return list(query.to_native().fetchnumpy().values())
        return list(collect(query).values())

    def summarise(self, chosen: Chosen, thresholds: Sequence[float]) -> Rows:
        """Counted by the frame's own engine."""
        if self.engine.is_pandas_like() or self.engine.is_pyarrow():  # both encode twice as fast as they group
            return super().summarise(chosen, thresholds)
        if self._holds_objects(chosen):
            return super().summarise(chosen, thresholds)
        with engine_errors(self.name):
            groups = count_groups(self.keyed(chosen, thresholds))
        return self.rows_from(groups, chosen)

    def _holds_objects(self, chosen: Chosen) -> bool:
        """An engine can neither group nor compare Python's own objects."""
        return any(self.fields[column].dtype == nw.Object for column in chosen.values())

    def frame(self, chosen: Chosen) -> tuple["Frame", Chosen] | None:
        """Itself, unless its rows pair faster in memory."""
        if self.engine.is_pandas_like() or self._holds_objects(chosen):
            return None
        return self, chosen

    def keyed(self, chosen: Chosen, thresholds: Sequence[float], prefix: str = "") -> Any:
        """A query of the chosen columns, and of one flag for each thing that the confidence decides."""
        columns = {role: self.fields[column].expression for role, column in chosen.items()}
        if thresholds:
            field = self.fields[chosen["confidence"]]
            columns["confidence"] = confidence = field.expression.cast(nw.Float64)
            columns["nan"] = confidence.is_nan()
            for position, threshold in enumerate(thresholds):
                with np.errstate(over="ignore"):
                    columns[f"over{position}"] = confidence >= float(field.precision(threshold))
        return self._frame.select(**{prefix + role: column for role, column in columns.items()})

    def rows_from(self, groups: dict[str, Any], chosen: Chosen, prefix: str = "") -> Rows:
        """What `count_groups` made of a `keyed` query."""
        rows = rows_of(self.name, {role: groups[prefix + role] for role in chosen}, None)
        rows = replace(rows, count=np.asarray(groups["rows"], np.int64) * rows.each_count())
        if rows.confidence is None:
            return rows
        return replace(rows, confidence=rows.confidence.astype(self.fields[chosen["confidence"]].precision))

    def run(self, work: Callable[[], Result]) -> Result:
        """Does some work that queries this frame."""
        return work()
