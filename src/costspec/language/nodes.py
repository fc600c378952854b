"""Plain strings, lists and dicts that remember where they were written."""

from costspec.language.diagnostics import Place


class Scalar(str):
    """Text as written. Only the field that holds it decides whether it is a number."""

    place: Place
    bare: bool

    @staticmethod
    def at(text: str, place: Place, *, bare: bool = False) -> "Scalar":
        scalar = Scalar(text)
        scalar.place, scalar.bare = place, bare
        return scalar

    @property
    def omitted(self) -> bool:
        return self.bare and not self


class Hole:
    """Stands where a fault has been reported already, so that nothing reports it again."""

    def __init__(self, place: Place) -> None:
        self.place = place


class Items(list["Node"]):
    place: Place


class Entries(dict[str, "Node"]):
    def __init__(self, place: Place) -> None:
        self.place = place
        self.key_places: dict[str, Place] = {}

    def put(self, key: Scalar, value: "Node") -> None:
        self[key] = value
        self.key_places[key] = key.place


Node = Scalar | Hole | Items | Entries
Path = tuple[str | int, ...]
