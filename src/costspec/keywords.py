"""How a message names an argument: as a Python keyword, unless the command line has put its own spelling in place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Value = str | bool | list[str] | None
"""A list stands for an argument that is given once for each item."""

Spelling = Callable[[str, Value], str]
"""From an argument's Python name, and perhaps a value, to what the user types."""


def _in_python(name: str, value: Value) -> str:
    if isinstance(value, list) and len(value) == 1:
        return _in_python(name, value[0])
    if value is None:
        return f"{name}="
    if name == "system":  # FILE#COLUMN
        return _in_python("prediction", str(value).rpartition("#")[2])
    if isinstance(value, str):
        return f'{name}="{value}"'
    return f"{name}={value}"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_in_python)


def keyword(name: str, value: Value = None) -> str:
    """The argument as this user gives it. In Python: `classes=`, `count="n"` or `force=True`."""
    return _spelling.get()(name, value)


@contextmanager
def spelt_by(spelling: Spelling) -> Iterator[None]:
    """Within this block, messages name arguments in another way."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)
