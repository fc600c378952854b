import click

from costspec.cli import console, options


@click.command("diff")
@click.argument("old")
@click.argument("new", required=False)
@options.labels
@options.format()
def command(old: str, new: str | None, labels: str | None, format: str) -> None:
    """Say what changed from OLD to NEW, each a spec or a lock. One spec alone is compared with its lock."""
    from costspec.api.display import Page
    from costspec.api.loading import changes_between
    from costspec.render.blocks import say

    changes, fingerprints = changes_between(old, new, labels=labels)
    data = {"same": not changes, "fingerprints": fingerprints, "changes": changes}
    console.show(Page(lambda: say(*changes or ["No difference: the tables are the same."]), lambda: data), format)
