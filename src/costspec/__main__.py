from costspec.cli.main import run

run()
