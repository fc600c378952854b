"""A document of the right shape, and a record of the faults that were cut out of it."""

from dataclasses import dataclass, field

from costspec.language import model
from costspec.language.diagnostics import Place, Report
from costspec.language.nodes import Entries, Node, Path


@dataclass
class Draft:
    report: Report
    root: Entries
    document: model.Document | None = None
    _damaged: set[Path] = field(default_factory=set)
    _around_damage: set[Path] = field(default_factory=set)

    def damage(self, *path: str | int) -> None:
        self._damaged.add(path)
        self._around_damage.update(path[:end] for end in range(len(path)))

    def damaged(self, *path: str | int) -> bool:
        """Whether something at, under or above this path was cut out or guessed."""
        return path in self._around_damage or any(path[:end] in self._damaged for end in range(len(path) + 1))

    def key_place(self, *path: str) -> Place:
        """Where the last key of the path that exists was written."""
        node: Node = self.root
        place = self.root.place
        for key in path:
            if not isinstance(node, Entries) or key not in node:
                break
            place, node = node.key_places[key], node[key]
        return place
