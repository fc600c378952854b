from typing import Any

import click

from costspec.cli import console, options


@click.command("audit")
@options.spec
@click.option("--train", metavar="FILE", help="Labelled training messages, with their text.")
@click.option("--validation", metavar="FILE", help="Labelled validation messages.")
@click.option("--test", metavar="FILE", help="Labelled test messages.")
@click.option("--top", type=click.IntRange(1), default=10, metavar="N", help="Similar pairs to show. Default: 10.")
@click.option(
    "--features", type=click.Choice(["both", "char", "word"]), default="both", help="What similarity looks at."
)
@click.option("--strict", is_flag=True, help="Exit 1 if a check fails or the lock no longer holds.")
@options.scenarios
@options.columns("truth", "text", "count")
@options.classes
@options.sheet
@options.everything
@options.format()
def command(top: int, features: str, strict: bool, **given: Any) -> None:
    """Check that the data can measure the table, and find intents that read alike. Needs no model."""
    from costspec.api.display import Page
    from costspec.api.inspecting import splits_of
    from costspec.api.loading import load_despite_lock
    from costspec.evaluation.audit import Audit
    from costspec.render import audit as render

    costs, changes = load_despite_lock(given["spec"], labels=given["labels"])
    splits = splits_of(
        costs, {name: given[name] for name in ("train", "validation", "test")}, options.reading(costs, given)
    )
    found = Audit(options.view(costs, given), splits, top, features, changes)
    page = Page(lambda: render.page(found, everything=given["everything"]), lambda: render.to_data(found))
    console.show(page, given["format"])
    if strict and found.failed:
        click.get_current_context().exit(1)
