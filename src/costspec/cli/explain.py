from typing import Any

import click

from costspec.cli import console, options


@click.command("explain")
@options.spec
@click.argument("truth")
@click.argument("decision")
@options.cells
@options.format()
def command(truth: str, decision: str, **given: Any) -> None:
    """Show what it costs to meet TRUTH with DECISION (an intent or a hand-off name), and which rules say so."""
    from costspec.api.display import Page
    from costspec.costs.explain import explain
    from costspec.render import data, rules

    costs = options.load(given)
    view, found = options.view(costs, given), explain(costs, truth, decision)
    page = Page(lambda: rules.explanation(view, found, given["spec"]), lambda: data.explanation(view, found))
    console.show(page, given["format"])
