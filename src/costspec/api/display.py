"""How a result shows itself: printed, as Markdown, as data, and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from costspec.render.blocks import Block
from costspec.render.markup import to_html, to_markdown
from costspec.render.terminal import to_terminal


class Shown(ABC):
    @abstractmethod
    def blocks(self) -> list[Block]: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""

    def to_markdown(self) -> str:
        return to_markdown(self.blocks())

    def __str__(self) -> str:
        return to_terminal(self.blocks())

    def _repr_html_(self) -> str:
        return to_html(self.blocks())


@dataclass(frozen=True, repr=False)
class Page(Shown):
    make_blocks: Callable[[], list[Block]]
    make_data: Callable[[], dict[str, Any]]

    def blocks(self) -> list[Block]:
        return self.make_blocks()

    def to_dict(self) -> dict[str, Any]:
        return self.make_data()
