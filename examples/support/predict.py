"""Train a small classifier on train.csv, and write its predictions for the other two splits."""

import csv
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

HERE = Path(__file__).parent


def read(split: str) -> list[dict[str, str]]:
    with (HERE / f"{split}.csv").open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


model = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)), LogisticRegression(C=20))
model.fit([row["text"] for row in read("train")], [row["intent"] for row in read("train")])
for split in ("validation", "test"):
    rows = read(split)
    with (HERE / f"predictions.{split}.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["id", "truth", "prediction", "confidence"])
        for row, chances in zip(rows, model.predict_proba([row["text"] for row in rows]), strict=True):
            writer.writerow([row["id"], row["intent"], model.classes_[chances.argmax()], f"{chances.max():.4f}"])
