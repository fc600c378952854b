"""Paths and helpers that the tests share."""

import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from costspec.api.costs import Costs
from costspec.api.validate import validate_text
from costspec.cli.main import cli

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
BANKING = EXAMPLES / "banking77"
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(
    not (SHARED / "data" / "banking77").is_dir(), reason="needs the public data files in ../shared"
)

SPEC = """\
version: 1
teams: {cards: [lost, fee], cash: [atm]}
at_risk: [lost]
out_of_scope: [oos]
severity: {at_risk: 5, same_team: 0.2}
"""
# At 0.5: 3 right, 2 handed, and 3 wrong, whose severities under "all" are 1, 5 and 1.
ROWS = [
    ("m1", "lost", "lost", 0.9),
    ("m2", "lost", "fee", 0.8),
    ("m3", "lost", "atm", 0.5),
    ("m4", "fee", "fee", 0.7),
    ("m5", "fee", "lost", 0.25),
    ("m6", "atm", "atm", 0.95),
    ("m7", "oos", "atm", 0.6),
    ("m8", "oos", "HANDOFF", 0.1),
]
HEADER = ("id", "truth", "prediction", "confidence")
IDS, TRUTH, PREDICTION, CONFIDENCE = map(list, zip(*ROWS, strict=True))


def costs_of(spec=SPEC):
    return Costs(validate_text(spec if isinstance(spec, str) else json.dumps(spec)).require())


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict | list):
        content = json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(name)


def write_csv(name, rows=ROWS, header=HEADER):
    with open(name, "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header, *rows])
    return name


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def run(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(cli, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run_json(*arguments, **settings):
    def refuse(constant):
        raise AssertionError(f"{constant} in JSON")

    return json.loads(run(*arguments, "--format", "json", **settings).stdout, parse_constant=refuse)


def refusal(*arguments):
    result = run(*arguments, status=2)
    assert not result.stdout
    return result.stderr


def flat(text):
    """Undoes the terminal's line wrapping."""
    return " ".join(text.split())


def results_of(found, method="threshold"):
    return [choice for choice in found["results"] if choice["method"] == method]


def outcome(system):
    return system["right"], system["wrong"], system["handed"]
