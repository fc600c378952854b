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
    from costspec.api.loading import spec_or_lock
    from costspec.api.locks import lock_path
    from costspec.costs.canonical import content_of, fingerprint_of
    from costspec.costs.diff import differences
    from costspec.render.blocks import say

    specs = [spec_or_lock(path, labels=labels) for path in ((old, new) if new else (str(lock_path(old)), old))]
    changes, fingerprints = differences(*specs), [fingerprint_of(content_of(spec)) for spec in specs]
    data = {"same": not changes, "fingerprints": fingerprints, "changes": changes}
    console.show(Page(lambda: say(*changes or ["No difference: the tables are the same."]), lambda: data), format)
