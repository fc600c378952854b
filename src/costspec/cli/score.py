"""`costspec score`."""

import click

from costspec.cli import console, options
from costspec.cli.options import DataOptions, DecidingOptions, DisplayOptions, SpecOptions


@click.command("score", epilog=options.SYSTEM_HELP)
@options.spec(options.scenarios, options.ratios, options.volume)
@click.argument("arguments", metavar="SYSTEM...", nargs=-1, required=True)
@options.deciding(options.max_handoff, options.prices)
@options.data(options.by, *options.SYSTEMS)
@options.display(options.everything)
def command(
    spec: SpecOptions, arguments: tuple[str, ...], deciding: DecidingOptions, data: DataOptions, display: DisplayOptions
) -> None:
    """Show what each SYSTEM costs in every scenario and at every r, and where the cost comes from."""
    from costspec.api.compare import Comparison
    from costspec.api.evaluate import evaluate
    from costspec.cli.systems import read_systems

    selection = spec.selection()
    entries = read_systems(selection.costs, arguments, data, deciding)
    console.show(Comparison(selection, evaluate(selection.costs, entries)), display)
