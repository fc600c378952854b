from typing import Any

import click

from costspec.cli import console, options


@click.command("mistakes", epilog=options.SYSTEM_HELP)
@options.spec
@click.argument("system")
@click.option("--intent", metavar="NAME", help="Show this intent's wrong selections and its misses.")
@click.option("--texts", metavar="FILE", help="The messages' text, joined by id.")
@click.option("--train", metavar="FILE", help="Training messages: adds the most similar ones to each mistake.")
@click.option("--top", type=click.IntRange(1), default=20, metavar="N", help="Mistakes to show. Default: 20.")
@click.option("--examples", type=click.IntRange(0), default=2, metavar="N", help="Training examples each. Default: 2.")
@click.option(
    "--pairs", type=click.IntRange(1), metavar="N", help="Similar pairs to count errors in. Default: one per intent."
)
@options.cells
@options.systems
@options.everything
@options.format()
def command(system: str, **given: Any) -> None:
    """List the wrong answers of SYSTEM, costliest first."""
    from costspec.api.inspecting import mistakes_of

    costs = options.load(given)
    view, (entry,) = options.view(costs, given), options.entries(costs, [system], given)
    settings = {key: given[key] for key in ("texts", "train", "intent", "top", "examples", "pairs")}
    settings["top"] *= not given["everything"]
    console.show(mistakes_of(view, entry, **settings), given["format"])
