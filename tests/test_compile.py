import csv
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from support import costs_of, flat, refusal, run, run_json, write

import costspec

SEVERITY = [[0, 1, 5, 0], [0.2, 0, 1, 0], [1, 1, 0, 0], [1, 1, 1, 0]]
AXES = ["lost", "fee", "atm", "oos"], ["lost", "fee", "atm", "HANDOFF"]


def test_json_export():
    export = json.loads(run("compile", "cost.yaml", "--to", "json").stdout)
    assert (export["truths"], export["decisions"]) == AXES
    assert (export["severity"]["all"], export["fixed"]) == (SEVERITY, [[0, 0, 0, 1]] * 4)
    assert (export["format_version"], export["fingerprint"]) == (1, costs_of().fingerprint)


def test_npz_export_needs_no_pickle():
    run("compile", "cost.yaml", "-o", "m.npz")
    with np.load("m.npz", allow_pickle=False) as stored:
        export = {key: stored[key].tolist() for key in stored}
    assert (export["truths"], export["decisions"]) == AXES
    assert export["severity"][export["scenarios"].index("all")] == SEVERITY
    assert (export["format_version"], export["fingerprint"]) == (1, costs_of().fingerprint)


def test_csv_export_holds_no_formula():
    write("s.yaml", {"version": 1, "labels": ["=1+1", "'b"], "severity": {"x": {"truth": ["'b"], "times": 3}}})
    rows = list(csv.DictReader(io.StringIO(run("compile", "s.yaml", "--to", "csv").stdout)))
    cells = {(row["truth"], row["decision"]): float(row["severity"]) for row in rows if row["scenario"] == "x"}
    assert (cells["'=1+1", "''b"], cells["''b", "'=1+1"], len(rows)) == (1, 3, 12)


def test_matrix_in_a_classifiers_order():
    expected = [[0, 1, 2, 1], [2, 1, 2, 1], [10, 1, 0, 1]]
    assert costs_of().matrix("all", r=2, classes=np.array(["atm", "oos", "lost"])).tolist() == expected
    export = json.loads(run("compile", "cost.yaml", "--classes", write("c.txt", "atm\nlost\n")).stdout)
    assert (export["decisions"], export["severity"]["all"]) == (["atm", "lost", "HANDOFF"], [[0, 1, 0], [5, 0, 0]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": "al"}, "no scenario is named"),
        ({"scenario": "all", "r": float("nan")}, "finite decimal"),
        ({"scenario": "all", "r": -1}, "finite decimal"),
        ({"scenario": "all", "r": 1, "classes": ["lots"]}, 'nearest label: "lost"'),
        ({"scenario": "all", "r": 1, "classes": ["fee", "fee"]}, "listed twice"),
    ],
)
def test_matrix_refuses(arguments, message):
    with pytest.raises(costspec.InputError, match=message):
        costs_of().matrix(**arguments)


def test_explain_names_each_rule_with_its_line():
    lines = ["version: 1", "labels: [a, b]", "handoff: {costs: {b: 0.5}}", "severity:", "  x: {truth: [a], times: 3}"]
    lines += ["  y:", "    pairs:", "      a: {b: 2}", "scenarios:", "  s: [x, y]", "  t: {x: 7}"]
    write("s.yaml", "\n".join(lines))
    first, second = run_json("explain", "s.yaml", "a", "b")["scenarios"]
    assert (first["severity"], [(rule["rule"], rule["line"]) for rule in first["rules"]]) == (6, [("x", 5), ("y", 8)])
    assert second["rules"] == [{"rule": "x", "times": 7, "line": 11}]
    assert "s: r × 6, from x ×3 (s.yaml:5) and y ×2 (s.yaml:8)" in run("explain", "s.yaml", "a", "b").stdout
    assert "costs 0.5 (set at s.yaml:3)" in flat(run("explain", "s.yaml", "b", "HANDOFF").stdout)
    assert "costs 0" in run("explain", "s.yaml", "b", "b").stdout


def test_an_output_replaces_only_its_own_kind_and_never_an_input():
    run("compile", "cost.yaml", "-o", "m.json")
    run("compile", "cost.yaml", "-o", "m.json")
    assert "--force" in refusal("compile", "cost.yaml", "-o", write("notes.json", "mine"))
    assert Path("notes.json").read_text() == "mine"
    run("compile", "cost.yaml", "-o", "notes.json", "--force")
    sparse.save_npz("theirs.npz", sparse.csr_array([[1]]))
    assert "--force" in refusal("compile", "cost.yaml", "-o", "theirs.npz")
    run("compile", "cost.yaml", "-o", "m.npz")
    run("compile", "cost.yaml", "-o", "m.npz")
    os.symlink("cost.yaml", "link.json")
    for target in ("cost.yaml", "link.json"):
        assert "is an input" in refusal("compile", "cost.yaml", "-o", target, "--force")
    assert "is an input" in refusal("report", "cost.yaml", "p.csv", "-o", "./p.csv", "--force")
    assert "cannot be written" in refusal("compile", "cost.yaml", "-o", "no/such/folder.json")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    run("compile", "cost.yaml", "-o", "m.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(os, "fsync", interrupt)
    run("compile", "cost.yaml", "-o", "m.json", "--labels", write("../l.txt", "atm\nfee\nlost"), status=130)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
