import os
import select
import signal
import subprocess
import sys

import pytest
from rich.cells import cell_len
from support import BANKING, refusal, run, write, write_csv

from costspec.cli.main import COMMANDS

COSTSPEC = [sys.executable, "-m", "costspec"]


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_imports_nothing_heavy(command):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COSTSPEC[1:], *command, "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.startswith("Usage: costspec")
    assert not {"numpy", "pydantic", "duckdb"} & {
        line.rpartition("|")[2].strip() for line in result.stderr.splitlines()
    }


def test_output_fits_80_columns_and_holds_no_control_character():
    names = ["x" * 120, "カード" * 20, "a b\x1b[2J\nc"]
    write(
        "s.yaml",
        {"version": 1, "teams": {names[0]: names}, "severity": {names[1]: {"times": 1e9}}, "handoff": {"price": 4}},
    )
    write_csv("q.csv", [(n, names[n % 3], names[n % 2], n / 9) for n in range(9)])
    systems = [f"{'system' * 9}{n}=q.csv@0.{n}" for n in range(5)]
    model = BANKING / "predictions/minilm.test.csv"
    for command in (
        ("compare", "s.yaml", *systems, "--all"),
        ("score", "s.yaml", "q.csv", "--by", "truth"),
        ("tune", "s.yaml", "--validation", "q.csv", "--threshold", 0.5, "--all"),
        ("audit", "s.yaml", "--train", "q.csv", "--text", "prediction", "--all"),
        ("mistakes", "s.yaml", "q.csv", "--text", "id"),
        ("explain", "s.yaml", *names[:2]),
        ("compare", BANKING / "cost.yaml", model, f"{model}@0.5", f"{model}@best", "--all"),
    ):
        lines = run(*command).stdout.split("\n")
        assert max(map(cell_len, lines)) <= 80
        assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("compare", "cost.yaml", "p.csv"), "needs two systems"),
        (("score", "cost.yaml", "p.csv@high"), "not a number"),
        (("score", "cost.yaml", "gone.csv@0.5"), "gone.csv: no such file"),
        (("score", "cost.yaml", "p.csv", "--r", "0"), "above 0"),
        (("score", "cost.yaml", "p.csv", "--r", "0,5"), "finite decimal"),
        (("score", "cost.yaml", "p.csv", "--r", "9e300"), "overflows"),
        (("score", "cost.yaml", "p.csv", "--scenario", "both"), "no scenario"),
        (("score", "cost.yaml", "p.csv", "--truth", "truht"), 'did you mean "truth"'),
        (("score", "cost.yaml", "a=p.csv", "a=p.csv@0.5"), "two systems are named"),
        (("score", ".", "p.csv"), "cannot be read"),
        (("break-even", "--wrong", 5, 1, "--handed", 1, 2, "--messages", 5), "more than --messages"),
    ],
)
def test_mistyped_commands(arguments, message):
    assert message in refusal(*arguments)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_long_work_shows_progress_and_ctrl_c_stops_it():
    def heed_ctrl_c():  # a background job inherits an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    screen, terminal = os.openpty()
    command = [*COSTSPEC, "report", "cost.yaml", "-", "-o", "r.html"]  # waits for input that never comes
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}, preexec_fn=heed_ctrl_c
    ) as process:
        shown = b""
        while b"Working" not in shown and select.select([screen], [], [], 60)[0]:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    os.close(screen)
    os.close(terminal)
    assert b"Working" in shown
    assert sorted(os.listdir()) == ["cost.yaml", "p.csv"]
