"""The peak memory of whole commands whose output or input is large."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from saving import workbook
from support import BANKING, write

from benchmarks import inputs
from benchmarks.inputs import NAMES, TABLE
from benchmarks.measuring import costspec_command, python_command, race, show

MEGABYTES = 500
# Runs a command, and prints only how many bytes it wrote: they may be gigabytes.
_COUNT_OUTPUT = """
import subprocess
with subprocess.Popen({command!r}, stdout=subprocess.PIPE) as process:
    size = sum(map(len, iter(lambda: process.stdout.read(1 << 20), b"")))
print(size if process.returncode == 0 else 0)
"""


def _segments():
    files = [BANKING / f"predictions/{model}.test.csv" for model in ("minilm", "tfidf")]
    for command, systems in (("score", files[:1]), ("compare", files)):
        (ours,) = race(costspec_command(command, TABLE, *systems, "--by", "id", "--format", "json"), rounds=1)
        assert len(json.loads(ours.answer)["systems"][-1]["segments"]) == 3080
        show(f"{command} --by, 3,080 segments, as JSON", ours, megabytes=MEGABYTES)


def _far_cell():
    rows = [["truth", "prediction"], [NAMES[0], NAMES[0]]]
    book = write("far.xlsx", workbook(rows, change=lambda sheet: sheet.__setitem__("Z1048576", " ")))
    (ours,) = race(costspec_command("score", TABLE, book, "--format", "json"), rounds=1)
    assert json.loads(ours.answer)["systems"][0]["messages"] == 1
    show("a workbook with a space in Z1048576", ours, megabytes=MEGABYTES)


def _training():
    for name, rows in (("train.csv", 92_400), ("texts.csv", 30_800)):
        texts, intent = inputs.messages(rows)
        pl.DataFrame({"id": np.arange(rows), "text": texts, "label": list(NAMES[intent])}).write_csv(name)
    arguments = (inputs.csv_file(30_800), "--texts", "texts.csv", "--train", "train.csv")
    (ours,) = race(costspec_command("mistakes", TABLE, *arguments), rounds=1)
    show("mistakes --train, 92,400 training messages", ours, megabytes=MEGABYTES)


def _exports():
    for labels, kind in ((3_000, "csv"), (9_000, "json"), (9_000, "npz")):
        spec = json.loads(Path(inputs.large_spec(labels)[0]).read_text())
        one_scenario = write("export.yaml", spec | {"scenarios": {"both": ["at_risk", "same_team"]}})
        command = list(map(str, costspec_command("compile", one_scenario, "--to", kind)))
        (ours,) = race(python_command(_COUNT_OUTPUT.format(command=command)), rounds=1)
        assert int(ours.answer)
        show(f"compile {labels:,} labels to {int(ours.answer) / 1e6:,.0f} MB of {kind}", ours, megabytes=MEGABYTES)


def memory():
    _segments()
    _far_cell()
    _training()
    _exports()
