"""Test cost of policies on BANKING77, relative to a tuned threshold; and the speed of `costspec.sklearn`."""

from functools import partial
from math import isclose
from statistics import geometric_mean

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.pipeline import make_pipeline
from support import BANKING, read_csv, run_json

import costspec
from benchmarks.measuring import race, show
from costspec.sklearn import LeastCostClassifier, scorer


def relative_cost(probabilities):
    """The geometric mean over two models, four scenarios and six values of r."""
    ratios = []
    for model in ("minilm", "tfidf"):
        files = [
            part for split in ("validation", "test") for part in (f"--{split}", probabilities / f"{model}.{split}.csv")
        ]
        results = run_json("tune", BANKING / "cost.yaml", *files)["results"]
        plain, expected = (
            [c["test_cost"] for c in results if c["method"] == m] for m in ("threshold", "expected-cost")
        )
        ratios += [ours / theirs for ours, theirs in zip(expected, plain, strict=True)]
    return geometric_mean(ratios)


def labelled_texts(path):
    rows = read_csv(path)
    return [row["text"] for row in rows], [row["category"] for row in rows]


def fitted_classifier(data):
    """On the training part alone."""
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=20, max_iter=1000))
    classifier = LeastCostClassifier(model, costspec.load(BANKING / "cost.yaml"), "both", r=5)
    return classifier.fit(*labelled_texts(data / "train.csv"))


def classifier_against_thresholds(classifier, data, split="test"):
    """Its cost over that of the very model inside it at a threshold, by where that threshold was tuned.

    Each is a geometric mean over four scenarios and six values of r.
    """
    costs = classifier.costs
    model = classifier.estimator_
    texts, truth = labelled_texts(data / "validation.csv")
    policies = {
        "validation": costspec.tune(costs, truth, probabilities=model.predict_proba(texts), classes=model.classes_),
        "the same out-of-fold scores": classifier.policy_,
    }
    texts, truth = labelled_texts(data / f"{split}.csv")
    scores = {"probabilities": model.predict_proba(texts), "classes": model.classes_}
    ratios = {tuned_on: [] for tuned_on in policies}
    for scenario in costs.scenarios:
        for r in costs.r:
            ours = costspec.score(costs, truth, classifier.set_params(scenario=scenario, r=r).predict(texts))
            for tuned_on, policy in policies.items():
                theirs = costspec.score(costs, truth, **scores, threshold=policy.step(scenario, r).threshold)
                ratios[tuned_on].append(ours.cost(scenario, r) / theirs.cost(scenario, r))
    return {tuned_on: geometric_mean(each) for tuned_on, each in ratios.items()}


def time_scorer(classifier, data):
    """Both with their predictions at hand, so that only scoring is timed. Then `predict` against the bare model's."""
    costs = classifier.costs
    names = np.array(costs.truths, object)
    matrix = costs.matrix("both", 5, classes=names)
    number_of = {name: number for number, name in enumerate(names)}

    def by_number(truth, prediction):
        return matrix[truth, prediction].mean()

    def by_name(*columns):
        return by_number(*(np.fromiter(map(number_of.get, column), np.intp, len(column)) for column in columns))

    lookups = {"class numbers": by_number, "names": by_name}
    for size in (3_000, 1_000_000):
        numbered = np.random.default_rng(0).integers(0, len(names), (2, size))
        for form, (truth, prediction) in {"class numbers": numbered, "names": names[numbered]}.items():
            scorers = [
                scorer(costs, "both", 5, classes=None if form == "names" else names),
                make_scorer(lookups[form], greater_is_better=False),
            ]
            ours, floor = race(*(partial(each, Echo(), prediction, truth) for each in scorers), rounds=15)
            assert isclose(ours.answer, floor.answer)
            show(f"scorer, {size:,} {form}", ours, floor=("make_scorer over a lookup", floor))
    texts, _ = labelled_texts(data / "validation.csv")
    for batch in (texts[:1], texts * 10):
        ours, floor = race(partial(classifier.predict, batch), partial(classifier.estimator_.predict, batch), rounds=15)
        show(f"LeastCostClassifier.predict, {len(batch):,} texts", ours, floor=("the model alone", floor))


class Echo(BaseEstimator):
    def predict(self, prediction):
        return prediction


def scikit_learn(data):
    classifier = fitted_classifier(data)
    for tuned_on, ratio in classifier_against_thresholds(classifier, data).items():
        print(f"cost relative to the threshold tuned on {tuned_on}: {ratio:.3f}")
    time_scorer(classifier.set_params(scenario="both", r=5), data)
