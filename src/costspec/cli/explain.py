"""`costspec explain`."""

import click

from costspec.cli import console, options
from costspec.cli.options import DisplayOptions, SpecOptions


@click.command("explain")
@options.spec(options.scenarios, options.ratios)
@click.argument("truth")
@click.argument("decision")
@options.display()
def command(spec: SpecOptions, truth: str, decision: str, display: DisplayOptions) -> None:
    """Show what it costs to meet TRUTH with DECISION (an intent or a hand-off name), and which rules say so."""
    from costspec.api.explain import explain

    console.show(explain(spec.load(), truth, decision, scenarios=spec.scenarios, r=spec.r), display)
