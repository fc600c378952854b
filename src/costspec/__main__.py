"""`python -m costspec`."""

from costspec.cli.main import run

run()
