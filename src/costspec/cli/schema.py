"""`costspec schema`."""

import click

from costspec.cli import console


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of cost.yaml, for editors and other validators."""
    from costspec.language.schema import schema_text

    console.put(schema_text().encode())
