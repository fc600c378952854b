import click

from costspec.cli import console, options


@click.command("validate")
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True)
@options.labels
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@options.format("text", "json", "github")
def command(specs: tuple[str, ...], labels: str | None, strict: bool, format: str) -> None:
    """Check each SPEC against the language and its label set. Exits 1 on a fault."""
    from costspec.api.validating import label_set, validate
    from costspec.errors import InputError
    from costspec.language.words import how_many
    from costspec.render import diagnostics

    outside, results, unreadable = label_set(labels), {}, False
    for path in dict.fromkeys(specs):
        try:
            results[path] = validate(path, labels=outside)
        except InputError as error:
            console.fail(error)
            unreadable = True
    # Specs that share a label file would each report its faults.
    found = list({d.headline: d for result in results.values() for d in result.diagnostics}.values())
    failed = any(strict or diagnostic.severity == "error" for diagnostic in found)
    if format == "json":
        console.put_json(diagnostics.to_json(found, valid=not failed and not unreadable))
    elif found and format == "github":
        console.put("\n".join(map(diagnostics.to_github, found)))
    elif found:
        console.put("".join(diagnostics.to_text(d, colour=console.coloured()) + "\n\n" for d in found)[:-1])
    for path, result in results.items():
        severities = [diagnostic.severity for diagnostic in result.diagnostics]
        told = [how_many(severities.count(kind), kind) for kind in ("error", "warning") if kind in severities]
        if spec := result.spec:
            sizes = f"{how_many(len(spec.intents), 'intent')}, {how_many(len(spec.scenarios), 'scenario')}"
            told = told if strict and told else [f"valid ({sizes})", *told]
        console.note(f"{path}: {', '.join(told)}")
        if result.valid and not result.labels_checked:
            console.note("No outside label set was checked. To check the teams against one, add labels: or --labels.")
    click.get_current_context().exit(2 if unreadable else int(failed))
