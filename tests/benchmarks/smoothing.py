"""What the smoothed and the recommended threshold cost, relative to the cheapest on a small validation set."""

from itertools import product
from statistics import geometric_mean

import numpy as np
from support import EXAMPLES, read_csv

import costspec

MODELS = {"banking77": ("minilm", "tfidf", "naive-bayes"), "clinc150": ("minilm", "naive-bayes")}


def columns(data, model, split):
    rows = read_csv(EXAMPLES / data / f"predictions/{model}.{split}.csv")
    truth, prediction = (np.array([row[role] for row in rows], object) for role in ("truth", "prediction"))
    return truth, prediction, np.array([float(row["confidence"]) for row in rows])


def _chances(truth, share):
    """Of drawing each row, so that this share of the draws is out of scope."""
    outside = truth == "oos"
    if share is None or not outside.any():
        return np.full(len(truth), 1 / len(truth))
    return np.where(outside, share / outside.sum(), (1 - share) / (~outside).sum())


def relative_costs(data, size, draws, *, on="test", oos_share=None, rescale=lambda confidence: confidence):
    """Smoothed and recommended: each a geometric mean, over models, scenarios and r, of a ratio of mean costs.

    With `on="validation"`, the rows that were not drawn stand in for the test set.
    """
    costs = costspec.load(EXAMPLES / data / "cost.yaml")
    points = list(product(costs.scenarios, costs.r))
    generator = np.random.default_rng(size)
    ratios = []
    for model in MODELS[data]:
        truth, prediction, confidence = columns(data, model, "validation")
        later_truth, later_prediction, later_confidence = columns(data, model, on)
        confidence, later_confidence = rescale(confidence), rescale(later_confidence)
        answering = [costs.row_costs(later_truth, later_prediction, *point) for point in points]
        totals = np.zeros((3, len(points)))
        for _ in range(draws):
            chances = _chances(truth, oos_share)
            rows = generator.choice(
                len(truth), size, replace=size * chances.max() > 1 or size > len(truth) / 2, p=chances
            )
            policy = costspec.tune(costs, truth[rows], prediction[rows], confidence=confidence[rows])
            weight = np.ones(len(later_truth))
            if on == "validation":
                weight = np.where(np.isin(np.arange(len(truth)), rows), 0, chances)
            for (row, method), (column, point) in product(
                enumerate(["threshold", "smoothed", policy.method]), enumerate(points)
            ):
                answers = later_confidence >= policy.step(*point, method=method).bar
                totals[row, column] += np.average(np.where(answers, answering[column], 1), weights=weight)
        ratios.append(totals[1:] / totals[0])
    return [geometric_mean(each) for each in np.hstack(ratios)]


def simulate():
    cases = [("banking77", None), ("clinc150", 1000 / 5500), ("clinc150", None)]
    for (data, share), size in product(cases, (20, 100, 300, 1000)):
        smoothed, recommended = relative_costs(data, size, 1000, oos_share=share)
        drawn = "" if share is None else ", with the test set's share out of scope"
        print(f"{data}{drawn}, {size:,} rows: smoothed {smoothed:.3f}, recommended {recommended:.3f}", flush=True)
