"""Test cost of expected-cost decisions on BANKING77, relative to the threshold tuned on validation."""

from statistics import geometric_mean

from support import BANKING, run_json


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
