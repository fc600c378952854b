"""Parquet files. A struct's fields are columns too."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from costspec.data.rows import Locate
from costspec.errors import InputError
from costspec.sources.columns import first_cells
from costspec.sources.files import File
from costspec.sources.tables import duck
from costspec.sources.tables.base import HEAD_ROWS, Cells, Hints, NoRows, Table
from costspec.sources.tables.queried import Kind, Queried

_AS_TEXT = "CAST({0} AS VARCHAR)"
_AS_DOUBLE = "CAST({0} AS DOUBLE)"


class _Node(NamedTuple):
    """A part of the schema as the file has it. DuckDB renames names that differ only in case, and widens float16."""

    name: str
    is_float16: bool
    children: Sequence["_Node"]


class _Field(NamedTuple):
    expression: str
    kind: Kind


def read(file: File, hints: Hints) -> Table | None:
    """Known by its signature."""
    if not file.head.startswith(b"PAR1"):
        return None
    try:
        return Parquet(file)
    except duck.QueryError as error:
        raise InputError(f"{file.name}: cannot be read ({error}); copy or export it again") from None


def _node(schema: Iterator[tuple[Any, ...]]) -> _Node:
    name, children, logical_type = next(schema)
    return _Node(name, str(logical_type).startswith("Float16"), [_node(schema) for _ in range(children or 0)])


def _kind(node: _Node, dtype: Any) -> Kind:
    if dtype.id == "varchar":
        return Kind()
    if dtype.id == "float":
        return Kind(_AS_TEXT, _AS_DOUBLE, precision=np.float16 if node.is_float16 else np.float32)
    if dtype.id.endswith(("int", "integer")):
        return Kind(_AS_TEXT, _AS_DOUBLE, key="CAST({0} AS HUGEINT)")
    if dtype.id in ("double", "boolean"):
        return Kind(_AS_TEXT, _AS_DOUBLE)
    return Kind(_AS_TEXT)


def _fields(nodes: Sequence[_Node], types: Sequence[tuple[str, Any]], parent: str = "") -> Iterator[tuple[str, _Field]]:
    for node, (name, dtype) in zip(nodes, types, strict=True):
        expression = f"struct_extract({parent}, {duck.literal(name)})" if parent else duck.identifier(name)
        if dtype.id == "struct":
            for column, field in _fields(node.children, dtype.children, expression):
                yield f"{node.name}.{column}", field
        else:
            yield node.name, _Field(expression, _kind(node, dtype))


class Parquet(Queried):
    """A Parquet file."""

    def __init__(self, file: File) -> None:
        self.name = file.name
        self._file = file  # a copy of standard input lasts as long as this does
        path = duck.path_of(file.path)
        self._scan = f"read_parquet({path}, hive_partitioning = false)"
        ((self.streamed_rows,),) = duck.query_rows(f"SELECT num_rows FROM parquet_file_metadata({path})")
        if not self.streamed_rows:
            raise NoRows(file.name)
        root = _node(iter(duck.query_rows(f"SELECT name, num_children, logical_type FROM parquet_schema({path})")))
        relation = duck.run(lambda database: database.sql(f"FROM {self._scan}"))
        fields = list(_fields(root.children, list(zip(relation.columns, relation.types, strict=True))))
        self.columns = [column for column, _ in fields]
        self._fields = dict(fields)

    def _select(self, columns: Sequence[str]) -> str:
        selected = [f"{self._fields[column].expression} AS c{position}" for position, column in enumerate(columns)]
        return f"SELECT {', '.join(selected)} FROM {self._scan}"

    def _kind(self, column: str) -> Kind:
        return self._fields[column].kind

    def _decoded(self, column: str, cells: Any, locate: Locate) -> Any:
        if self._kind(column).precision == np.float16:
            return cells.astype(np.float16)
        return cells

    def _locate(self, row: int) -> str:
        return f"{self.name}, data row {row + 1:,}"

    def head(self, columns: Sequence[str]) -> list[Cells]:
        """As DuckDB prints them, which it can for any type."""
        sql = f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM {self._source(columns)} LIMIT {HEAD_ROWS}"
        arrays = self._attempt(columns, lambda: duck.query_columns(sql))
        return [first_cells(cells.tolist(), HEAD_ROWS) for cells in arrays.values()]
