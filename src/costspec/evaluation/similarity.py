"""TF-IDF vectors of messages: word 1-2-grams, joined with character 2-5-grams within words.

They equal scikit-learn's `TfidfVectorizer(sublinear_tf=True)`, with `char_wb` for the characters.
Here each distinct word is cut up once, and a sparse product spreads the pieces over the messages.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from costspec.costs.arrays import Floats, Ints
from costspec.data.coded import Coded
from costspec.errors import InputError

FEATURES = ("both", "char", "word")
_TOKEN = re.compile(r"\b\w\w+\b")

Matrix = Any


def _flatten(lists: Iterable[Sequence[str]]) -> tuple[Ints, list[Any], Ints]:
    """Every item's code, the distinct items, and each list's length."""
    whole = list(lists)
    codes, names = Coded.of(list(chain.from_iterable(whole)))
    return codes.astype(np.int32), list(names), np.fromiter(map(len, whole), np.int64, len(whole))


def _counted(codes: Ints, lengths: Ints, width: int) -> Matrix:
    pointers = np.concatenate([[0], np.cumsum(lengths)])
    matrix = sparse.csr_array((np.ones(len(codes)), codes, pointers), shape=(len(lengths), width), copy=True)
    matrix.sum_duplicates()
    return matrix


def _pieces(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + n] for n in range(2, 6) for start in range(len(padded) - n + 1)]


def _word_counts(codes: Ints, words: list[str], lengths: Ints) -> Matrix:
    token_codes, tokens, per_word = _flatten(map(_TOKEN.findall, words))
    repeats = per_word[codes]
    within = np.arange(repeats.sum()) - np.repeat(np.cumsum(repeats) - repeats, repeats)
    token = token_codes[np.repeat((np.cumsum(per_word) - per_word)[codes], repeats) + within]
    message = np.repeat(np.repeat(np.arange(len(lengths)), lengths), repeats)
    follows = message[1:] == message[:-1]
    bigrams, bigram = np.unique(
        token[:-1][follows].astype(np.int64) * len(tokens) + token[1:][follows], return_inverse=True
    )
    parts = (token, message, len(tokens)), (bigram, message[1:][follows], len(bigrams))
    return sparse.hstack([_counted(c, np.bincount(m, minlength=len(lengths)), width) for c, m, width in parts], "csr")


def _character_counts(codes: Ints, words: list[str], lengths: Ints) -> Matrix:
    piece_codes, pieces, per_word = _flatten(map(_pieces, words))
    return _counted(codes, lengths, len(words)) @ _counted(piece_codes, per_word, len(pieces))


def _unit_rows(matrix: Matrix) -> Matrix:
    lengths = np.diff(matrix.indptr)
    norms = np.ones(len(lengths))
    norms[lengths > 0] = np.sqrt(np.add.reduceat(matrix.data**2, matrix.indptr[:-1][lengths > 0]))
    matrix.data /= np.repeat(np.where(norms, norms, 1), lengths)
    return matrix


def _weighted(counts: Matrix, fitted_on: int) -> Matrix:
    frequency = np.bincount(counts.indices[: counts.indptr[fitted_on]], minlength=counts.shape[1])
    rarity = (np.log((1 + fitted_on) / (1 + frequency)) + 1) * (frequency > 0)
    counts.data = (np.log(counts.data) + 1) * rarity[counts.indices]
    return _unit_rows(counts)


def vectors(train: Sequence[str], others: Sequence[str] = (), features: str = "both") -> list[Matrix]:
    """For each kind of feature, a row per training message, then per other message."""
    if features not in FEATURES:
        raise InputError(f"features must be one of {', '.join(FEATURES)}")
    words = _flatten(text.lower().split() for text in chain(train, others))
    counters = [_word_counts] * (features != "char") + [_character_counts] * (features != "word")
    return [_weighted(counter(*words), len(train)) for counter in counters]


def centroids(parts: Sequence[Matrix], intent: Ints, intents: int) -> Matrix:
    """Each intent's mean vector, at length 1. Rows whose intent is not below `intents` are left out."""
    rows = np.flatnonzero(intent < intents)
    members = sparse.csr_array((np.ones(len(rows)), (intent[rows], rows)), shape=(intents, parts[0].shape[0]))
    return _unit_rows(sparse.hstack([members @ part for part in parts], "csr"))


def cosines(rows: Matrix, columns: Matrix) -> Floats:
    return (rows @ columns.T).toarray()  # type: ignore[no-any-return]


def joined(parts: Sequence[Matrix]) -> Matrix:
    return _unit_rows(sparse.hstack(list(parts), "csr"))
