"""`costspec report`."""

import click

from costspec.cli import console, options
from costspec.cli.options import DataOptions, DecidingOptions, SpecOptions


@click.command("report", epilog=options.SYSTEM_HELP)
@options.spec(options.scenarios, options.ratios, options.volume)
@click.argument("arguments", metavar="SYSTEM...", nargs=-1, required=True)
@options.output("The HTML file to write.", required=True)
@options.force
@options.unpaired
@options.deciding(options.max_handoff, options.prices)
@options.data(*options.SYSTEMS)
def command(
    spec: SpecOptions,
    arguments: tuple[str, ...],
    output: str,
    force: bool,
    unpaired: bool,
    deciding: DecidingOptions,
    data: DataOptions,
) -> None:
    """Write one HTML file that works offline and explains the result to anyone."""
    from costspec.api.report import write_report
    from costspec.cli.systems import read_systems

    selection = spec.selection()
    entries = read_systems(selection.costs, arguments, data, deciding)
    write_report(selection, entries, output, unpaired=unpaired, force=force)
    console.note(f"Wrote {output}. Open it in a browser.")
