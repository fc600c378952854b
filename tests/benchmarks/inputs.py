"""Seeded, synthetic inputs."""

import json

import duckdb
import numpy as np
import polars as pl
from support import BANKING, write

import costspec

TABLE = BANKING / "cost.yaml"
COSTS = costspec.load(TABLE)
NAMES = np.array(COSTS.truths, object)


def numbers(size, classes=77, seed=0):
    """Truths, predictions and confidences. One answer in ten is wrong, and those are less confident."""
    truth, random = np.random.default_rng(99).integers(0, classes, size), np.random.default_rng(seed)
    confidence = random.beta(9, 1, size)
    return truth, np.where(random.random(size) < confidence, truth, random.integers(0, classes, size)), confidence


def frame(size, names=NAMES, seed=0):
    truth, prediction, confidence = numbers(size, len(names), seed)
    named = pl.Series(list(names))
    columns = {"truth": named.gather(truth), "prediction": named.gather(prediction), "confidence": confidence.round(6)}
    return pl.DataFrame({"id": np.arange(size), **columns})


def csv_file(size, names=NAMES, seed=0):
    frame(size, names, seed).write_csv(name := f"{size}-{len(names)}-{seed}.csv")
    return name


def parquet_file(millions):
    frame(1_000_000).write_parquet("million.parquet")
    rows = f"SELECT m.* REPLACE (id + 1000000 * range AS id) FROM 'million.parquet' m, range({millions})"
    duckdb.connect().sql(f"COPY ({rows}) TO '{millions}M.parquet'")
    return f"{millions}M.parquet"


def large_spec(labels, *, misspelt=0, at_risk_every=20):
    names = [f"{word}_{number}" for number, word in enumerate(np.resize(NAMES, labels))]
    written = [name.replace("_", "-", 1) + "x" if position < misspelt else name for position, name in enumerate(names)]
    spec = {
        "version": 1,
        "labels": write(f"{labels}.txt", "\n".join(names)),
        "teams": {f"team{start}": written[start : start + 10] for start in range(0, labels, 10)},
        "at_risk": names[::at_risk_every],
        "severity": {"at_risk": 5, "same_team": 0.2},
    }
    return write(f"{labels}-{misspelt}-{at_risk_every}.yaml", json.dumps(spec, indent=1)), names


def messages(size, seed=0):
    """Twelve words each: some from the intent's name, the rest from a Zipf vocabulary of 30,000."""
    random = np.random.default_rng(seed)
    words = np.array(
        ["".join(random.choice(list("etaoinshrdlcumwfgypb"), n)) for n in random.integers(2, 10, 30_000)], object
    )
    intent, filler = numbers(size)[0], words[np.minimum(random.zipf(1.3, (size, 9)), len(words)) - 1]
    return [" ".join([*row, *NAMES[own].split("_")]) for row, own in zip(filler, intent, strict=True)], intent
