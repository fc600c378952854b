"""TF-IDF vectors of messages: word 1-2-grams, joined with character 2-5-grams within words.

They equal scikit-learn's `TfidfVectorizer(sublinear_tf=True)`, with `char_wb` for the characters.
Here each distinct word is cut up once, and a sparse product spreads its pieces over the messages.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from costspec.costs.arrays import Floats
from costspec.costs.axes import Truths

Matrix = Any


def _count(vectorizer: Any, texts: Sequence[str]) -> tuple[Matrix, Sequence[str]]:
    """A column for each term, and the terms."""
    try:
        return vectorizer.fit_transform(texts), vectorizer.get_feature_names_out()
    except ValueError:  # no text holds a single term
        return sparse.csr_array((len(texts), 0)), []


def _word_counts(texts: Sequence[str]) -> Matrix:
    return _count(CountVectorizer(ngram_range=(1, 2), dtype=np.float64), texts)[0]


def _character_counts(texts: Sequence[str]) -> Matrix:
    words, distinct = _count(CountVectorizer(tokenizer=str.split, token_pattern=None, dtype=np.float64), texts)
    pieces, _ = _count(CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), dtype=np.float64), distinct)
    return words @ pieces


def _weighted(counts: Matrix, fitted_on: int) -> Matrix:
    """By the rarity of each term in the first rows. A term that those lack is left out."""
    if fitted_on < counts.shape[0]:
        seen = np.bincount(counts.indices[: counts.indptr[fitted_on]], minlength=counts.shape[1]) > 0
        counts = counts[:, seen]
    if not counts.shape[1]:
        return counts
    training = counts if fitted_on == counts.shape[0] else counts[:fitted_on]
    return TfidfTransformer(sublinear_tf=True).fit(training).transform(counts, copy=False)


def vectors(train: Sequence[str], others: Sequence[str] = (), features: str = "both") -> list[Matrix]:
    """For each kind of feature, a row per training message, then per other message."""
    texts = [*train, *others]
    parts = []
    if features != "char":
        parts.append(_weighted(_word_counts(texts), len(train)))
    if features != "word":
        parts.append(_weighted(_character_counts(texts), len(train)))
    return parts


def joined(parts: Sequence[Matrix]) -> Matrix:
    """The kinds of feature side by side, with each row at length 1."""
    whole = sparse.hstack(list(parts), "csr")
    return normalize(whole, copy=False) if whole.nnz else whole


def centroids(parts: Sequence[Matrix], truths: Truths) -> Matrix:
    """For each intent, the mean vector of its training messages, at length 1."""
    rows = np.flatnonzero(truths.is_intent)
    shape = (len(truths.axes.spec.intents), parts[0].shape[0])
    members = sparse.csr_array((np.ones(len(rows)), (truths.codes[rows], rows)), shape=shape)
    return joined([members @ part for part in parts])


def cosines(rows: Matrix, columns: Matrix) -> Floats:
    """Of each vector in `rows` with each in `columns`."""
    table: Floats = (rows @ columns.T).toarray()
    return table
