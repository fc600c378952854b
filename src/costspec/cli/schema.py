"""`costspec schema`."""

import click

from costspec.cli import console, options


@click.command("schema")
@click.argument("spec", metavar="[SPEC]", required=False)
@options.labels
def command(spec: str | None, labels: str | None) -> None:
    """Print the JSON Schema of cost.yaml, for editors and other validators.

    With SPEC, it holds that spec's names, so that an editor completes them and underlines a misspelt one.
    """
    from costspec.api.validate import read_spec, schema_of
    from costspec.language.diagnostics import SpecError
    from costspec.language.schema import as_text, schema_text

    if spec is None:
        if labels is not None:
            raise click.UsageError("--labels replaces a spec's label set; give the SPEC too")
        console.put(schema_text().encode())
        return
    validation = read_spec(spec, labels=labels)
    schema = schema_of(validation)
    if schema is None:
        raise SpecError(validation.diagnostics)
    console.put(as_text(schema).encode())
    if not validation.valid:
        console.note(
            f"{validation.file} has errors, which costspec validate shows. These are the names that are clear."
        )
