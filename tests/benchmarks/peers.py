"""The plain scikit-learn recipe for the similarity of intents."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_union


def plain_similarities(texts, intent, features="both"):
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    matrix = (characters if features == "char" else make_union(words, characters)).fit_transform(texts).tocsr()
    return cosine_similarity(np.vstack([np.asarray(matrix[intent == n].mean(axis=0)) for n in np.unique(intent)]))
