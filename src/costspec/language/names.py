"""Matching names: loosely, by likeness, and against the well-known ones."""

import unicodedata
from collections.abc import Sequence

DEFAULT_HANDOFF = "HANDOFF"

_FALLBACKS = {"nlu_fallback", "fallbackintent", "amazon.fallbackintent", "default fallback intent"}
_OUT_OF_SCOPE = {"oos", "out_of_scope", "out-of-scope", "no_nodes_detected"}


def is_fallback(name: str) -> bool:
    return name.lower() in _FALLBACKS


def is_out_of_scope(name: str) -> bool:
    return name.lower() in _OUT_OF_SCOPE


def fold(name: str) -> str:
    """The form in which two spellings of a name in data count as the same."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip()


class Speller:
    """Finds the name that was probably meant."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = list(names)
        self._folded: list[str | None] = [fold(name) for name in names]

    def nearest(self, name: str, likeness: float = 0.6, *, claim: bool = False) -> str | None:
        """With `claim`, the name found is not offered again."""
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extractOne

        found = extractOne(fold(name[:200]), self._folded, scorer=OSA.normalized_similarity, score_cutoff=likeness)
        if found is None:
            return None
        if claim:
            self._folded[found[2]] = None
        return self._names[found[2]]
