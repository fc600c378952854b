"""TF-IDF vectors of messages: word 1-2-grams, joined with character 2-5-grams within words.

They equal scikit-learn's `TfidfVectorizer(sublinear_tf=True)`, with `char_wb` for the characters.
Here each distinct word is cut up once, and a sparse product spreads its pieces over the messages.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from costspec.costs.arrays import Floats, Ints
from costspec.costs.axes import Truths
from costspec.data.coded import Coded

Matrix = Any


class _Words(NamedTuple):
    """The texts as one run of words."""

    distinct: Sequence[str]
    # For each word of the run, its position in `distinct` and the number of its text.
    codes: Ints
    texts: Ints
    text_count: int


def _split(texts: Sequence[str], split: Callable[[str], list[str]]) -> _Words:
    lists = list(map(split, texts))
    codes, distinct = Coded.of(list(chain.from_iterable(lists)))
    owners = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.intp, len(lists)))
    return _Words([word or "" for word in distinct], codes, owners, len(lists))


def _counts(words: _Words) -> Matrix:
    """A row for each text and a column for each distinct word."""
    return _tally(words.texts, words.codes, (words.text_count, len(words.distinct)))


def _tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    return sparse.csr_array((np.ones(len(rows)), (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def _word_counts(words: _Words) -> Matrix:
    """Of tokens, and of neighbouring pairs of them, which reach across words and so are counted by their codes."""
    tokens = _split(words.distinct, CountVectorizer().build_tokenizer())
    # "don't-know" is one word and two tokens, so each word of the run is replaced by its own run of tokens.
    per_distinct = np.bincount(tokens.texts, minlength=len(words.distinct))
    per_word = per_distinct[words.codes]
    shift = np.cumsum(per_distinct)[words.codes] - np.cumsum(per_word)
    codes = tokens.codes[np.arange(per_word.sum()) + np.repeat(shift, per_word)].astype(np.int64)
    texts = np.repeat(words.texts, per_word)
    in_one_text = texts[1:] == texts[:-1]
    pairs, pair_codes = np.unique((codes[:-1] * len(tokens.distinct) + codes[1:])[in_one_text], return_inverse=True)
    singles = _tally(texts, codes, (words.text_count, len(tokens.distinct)))
    return sparse.hstack([singles, _tally(texts[1:][in_one_text], pair_codes, (words.text_count, len(pairs)))], "csr")


def _character_counts(words: _Words) -> Matrix:
    if not words.distinct:
        return _counts(words)
    cutter = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), lowercase=False, dtype=np.float64)
    return _counts(words) @ cutter.fit_transform(words.distinct)


def _weighted(counts: Matrix, fitted_on: int) -> Matrix:
    """By the rarity of each term in the first rows. A term that those lack counts for nothing."""
    if not counts.nnz:
        return counts
    end = counts.indptr[fitted_on]
    first_rows = (counts.data[:end], counts.indices[:end], counts.indptr[: fitted_on + 1])  # a slice would copy them
    training = sparse.csr_array(first_rows, shape=(fitted_on, counts.shape[1]))
    weighting = TfidfTransformer(sublinear_tf=True).fit(training)
    if fitted_on < counts.shape[0]:
        weighting.idf_ = np.where(training.sum(axis=0) > 0, weighting.idf_, 0)
    return weighting.transform(counts, copy=False)


def vectors(train: Sequence[str], others: Sequence[str] = (), features: str = "both") -> list[Matrix]:
    """For each kind of feature, a row per training message, then per other message."""
    words = _split([*train, *others], lambda text: text.lower().split())
    parts = []
    if features != "char":
        parts.append(_weighted(_word_counts(words), len(train)))
    if features != "word":
        parts.append(_weighted(_character_counts(words), len(train)))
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
