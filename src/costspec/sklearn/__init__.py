"""For scikit-learn: a scorer, and a classifier that predicts a name or the hand-off."""

from costspec.sklearn.classifier import LeastCostClassifier
from costspec.sklearn.scoring import Scorer, scorer

__all__ = ["LeastCostClassifier", "Scorer", "scorer"]
