"""Results to stdout, everything else to stderr."""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from costspec.errors import CostspecError
from costspec.language.diagnostics import SpecError
from costspec.render import diagnostics
from costspec.render.blocks import visible
from costspec.render.terminal import to_terminal, wrapped

if TYPE_CHECKING:
    from costspec.api.display import Shown

PATIENCE = 2.0


class _Progress(threading.Thread):
    """Shows that the work goes on, once it has lasted two seconds."""

    running: "_Progress | None" = None

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._done = threading.Event()

    def run(self) -> None:
        began = time.monotonic()
        if self._done.wait(PATIENCE):
            return
        from rich.console import Console

        with Console(stderr=True).status("") as status:
            while True:
                status.update(f"Working, {time.monotonic() - began:.0f} s so far. Ctrl-C stops.")
                if self._done.wait(0.25):
                    break

    @classmethod
    def clear(cls) -> None:
        if cls.running:
            cls.running._done.set()
            cls.running.join()
            cls.running = None


@contextmanager
def progress() -> Iterator[None]:
    if sys.stderr.isatty():
        _Progress.running = _Progress()
        _Progress.running.start()
    try:
        yield
    finally:
        _Progress.clear()


def coloured(*, err: bool = False) -> bool:
    return (sys.stderr if err else sys.stdout).isatty() and not os.environ.get("NO_COLOR")


def put(text: str | bytes, *, err: bool = False) -> None:
    _Progress.clear()
    click.echo(text, err=err, nl=isinstance(text, str))


def put_json(data: dict[str, Any]) -> None:
    put(json.dumps(data, indent=2, allow_nan=False))


def note(*lines: str) -> None:
    for line in lines:
        put(wrapped(line), err=True)


def fail(error: CostspecError) -> None:
    if isinstance(error, SpecError):
        put("\n\n".join(diagnostics.to_text(found, colour=coloured(err=True)) for found in error.diagnostics), err=True)
    else:  # not wrapped, so that a path or a command can be copied
        put("error: " + "\n".join(visible(str(line)) for line in error.args), err=True)


def show(result: "Shown", format: str) -> None:
    if format == "json":
        put_json(result.to_dict())
    else:
        put(result.to_markdown() if format == "markdown" else to_terminal(result.blocks(), colour=coloured()))
