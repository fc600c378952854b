from typing import Any

import click

from costspec.cli import console, options


@click.command("compare", epilog=options.SYSTEM_HELP)
@options.spec
@click.argument("systems", metavar="SYSTEM SYSTEM...", nargs=-1, required=True)
@options.cells
@click.option("--gate", is_flag=True, help="Exit 1 if a later system is surely costlier than the first.")
@click.option("--gate-strict", is_flag=True, help="As --gate, and exit 1 also where the data cannot tell.")
@click.option("--margin", metavar="NUMBER", help="Extra cost per message that the gate tolerates.")
@options.unpaired
@options.by
@options.prices
@options.systems
@options.everything
@options.format()
def command(systems: tuple[str, ...], gate: bool, gate_strict: bool, margin: str | None, **given: Any) -> None:
    """Find which SYSTEM is cheapest, the r at which that flips, and how sure the data makes it."""
    from costspec.api.evaluating import compared, evaluate
    from costspec.api.scoring import Comparison
    from costspec.evaluation.gate import gate_settings, overrides

    if len(systems) < 2:
        raise click.UsageError("compare needs two systems, such as FILE@0.5 FILE@0.7; for one, use score")
    if margin is not None and not (gate or gate_strict):
        raise click.UsageError("--margin goes with --gate")
    costs = options.load(given)
    settings = gate_settings(costs, given["scenario"], given["r"], margin) if gate or gate_strict else None
    view, entries = (options.view(costs, given, overrides(costs, settings)), options.entries(costs, systems, given))
    found = compared(view, entries, evaluate(costs, entries), unpaired=given["unpaired"], gate=settings)
    console.show(Comparison(view, found.systems, found.pairs, found.gate, given["everything"]), given["format"])
    if found.gate and found.gate.verdict in ("fail", *["cannot-tell"] * gate_strict):
        click.get_current_context().exit(1)
