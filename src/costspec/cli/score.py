from typing import Any

import click

from costspec.cli import console, options


@click.command("score", epilog=options.SYSTEM_HELP)
@options.spec
@click.argument("systems", metavar="SYSTEM...", nargs=-1, required=True)
@options.cells
@click.option("--policy", metavar="FILE", help="Decide by a policy that tune wrote.")
@options.by
@options.prices
@options.systems
@options.everything
@options.format()
def command(systems: tuple[str, ...], policy: str | None, **given: Any) -> None:
    """Show what each SYSTEM costs in every scenario and at every r, and where the cost comes from."""
    from dataclasses import replace

    from costspec.api.evaluating import evaluate
    from costspec.api.policies import load_policy
    from costspec.api.scoring import Comparison

    costs, chosen = options.load(given), load_policy(policy) if policy else None
    if chosen and given["scores"] == "probabilities":
        given["scores"] = chosen.scores
    view, entries = options.view(costs, given), options.entries(costs, systems, given)
    if chosen and any(entry.thresholds or entry.best for entry in entries):
        raise click.UsageError("--policy sets the thresholds; leave out @THRESHOLD")
    scored = evaluate(costs, [replace(entry, policy=chosen) for entry in entries])
    console.show(Comparison(view, scored, everything=given["everything"]), given["format"])
