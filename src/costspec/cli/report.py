from typing import Any

import click

from costspec.cli import console, options


@click.command("report", epilog=options.SYSTEM_HELP)
@options.spec
@click.argument("systems", metavar="SYSTEM...", nargs=-1, required=True)
@options.output("The HTML file to write.", required=True)
@options.cells
@options.unpaired
@options.prices
@options.systems
def command(systems: tuple[str, ...], output: str, force: bool, **given: Any) -> None:
    """Write one HTML file that works offline and explains the result to anyone."""
    from costspec.api.evaluating import compared, evaluate
    from costspec.api.reporting import write_report

    costs = options.load(given)
    view, entries = options.view(costs, given), options.entries(costs, systems, given)
    write_report(
        compared(view, entries, evaluate(costs, entries), unpaired=given["unpaired"]), entries, output, force=force
    )
    console.note(f"Wrote {output}. Open it in a browser.")
