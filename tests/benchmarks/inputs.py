"""Seeded, synthetic inputs."""

import json
import shutil

import duckdb
import numpy as np
import polars as pl
from support import BANKING, run, write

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


def spec_in_use():
    """BANKING77's spec with all that makes `validate` do more."""
    shutil.copy(BANKING / "labels.txt", ".")
    comments = "# yaml-language-server: $schema=./cost.schema.json\n# Geprüft für März: 5 × so teuer.\n"
    spec = write("cost.yaml", comments + TABLE.read_text("utf-8"))
    write("cost.schema.json", run("schema", spec).stdout)
    run("lock", spec)
    return spec


def patterned_specs(*, labels, patterns, fixed):
    """A spec of labels alone, and the same with a pattern for each team and fixed costs between teams."""
    names = [f"area{number % patterns}_{word}_{number}" for number, word in enumerate(np.resize(NAMES, labels))]
    plain = {"version": 1, "labels": write("labels.txt", "\n".join(names))}
    teams = {f"team{n}": [{"like": f"area{n}_*"}] for n in range(patterns)}
    costs = {
        f"cost{n}": {"truth": [{"team": f"team{n}"}], "answer": [{"team": f"team{(n + 1) % patterns}"}], "cost": n + 2}
        for n in range(fixed)
    }
    patterned = plain | {"teams": teams, "fixed": costs}
    return write("plain.yaml", json.dumps(plain)), write("patterned.yaml", json.dumps(patterned, indent=1))


def messages(size, seed=0):
    """Twelve words each: some from the intent's name, the rest from a Zipf vocabulary of 30,000."""
    random = np.random.default_rng(seed)
    words = np.array(
        ["".join(random.choice(list("etaoinshrdlcumwfgypb"), n)) for n in random.integers(2, 10, 30_000)], object
    )
    intent, filler = numbers(size)[0], words[np.minimum(random.zipf(1.3, (size, 9)), len(words)) - 1]
    return [" ".join([*row, *NAMES[own].split("_")]) for row, own in zip(filler, intent, strict=True)], intent
