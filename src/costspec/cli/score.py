from typing import Any

import click

from costspec.cli import console, options


@click.command("score", epilog=options.SYSTEM_HELP)
@options.spec
@click.argument("systems", metavar="SYSTEM...", nargs=-1, required=True)
@options.cells
@options.by
@options.prices
@options.systems
@options.everything
@options.format()
def command(systems: tuple[str, ...], **given: Any) -> None:
    """Show what each SYSTEM costs in every scenario and at every r, and where the cost comes from."""
    from costspec.api.evaluating import evaluate
    from costspec.api.scoring import Comparison

    costs = options.load(given)
    view, entries = options.view(costs, given), options.entries(costs, systems, given)
    console.show(Comparison(view, evaluate(costs, entries), everything=given["everything"]), given["format"])
