"""`costspec validate`."""

from collections.abc import Sequence

import click

from costspec.cli import console, options
from costspec.errors import InputError
from costspec.language.diagnostics import Diagnostic
from costspec.render import diagnostics as render


@click.command("validate")
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True)
@options.labels
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@options.format("text", "json", "github")
def command(specs: tuple[str, ...], labels: str | None, strict: bool, format: str) -> None:
    """Check each SPEC against the language and its label set. Exits 1 on a fault."""
    from costspec.api.validate import label_set, validate

    outside = label_set(labels)
    results = {}
    status = 0
    for path in dict.fromkeys(specs):
        try:
            results[path] = validate(path, labels=outside)
        except InputError as error:
            console.fail(error)
            status = 2
    # Specs that share a label file would each report its faults.
    diagnostics = list({each.headline: each for result in results.values() for each in result.diagnostics}.values())
    if not status and any(strict or diagnostic.severity == "error" for diagnostic in diagnostics):
        status = 1
    _show(diagnostics, format, valid=status == 0)
    for path, result in results.items():
        passed = None if strict and result.diagnostics else result.spec
        console.note(render.summary(path, result.diagnostics, passed))
        if result.valid and not result.labels_checked:
            console.note(
                "No outside label set was checked.", "To check the teams against one, add labels: or --labels."
            )
    click.get_current_context().exit(status)


def _show(diagnostics: Sequence[Diagnostic], format: str, *, valid: bool) -> None:
    if format == "json":
        console.put_json(render.to_json(diagnostics, valid=valid))
    elif diagnostics and format == "github":
        console.put("\n".join(map(render.to_github, diagnostics)))
    elif diagnostics:
        console.put("\n\n".join(render.to_text(each, colour=console.coloured()) for each in diagnostics) + "\n")
