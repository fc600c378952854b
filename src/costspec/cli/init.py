"""`costspec init`."""

import click

from costspec.cli import console


@click.command("init")
@click.argument("sources", metavar="LABELS...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", default="cost.yaml", help="Default: cost.yaml. - prints it.")
def command(sources: tuple[str, ...], output: str) -> None:
    """Write a first spec, and the schema that editors use. No file is ever overwritten.

    LABELS is a list of names, a config, a table, a predictions file, a mapping of teams to intents, or an
    export from Rasa, Hugging Face, Watson, Dialogflow, Azure CLU, LUIS or Lex V2. FILE#COLUMN picks a
    column, and FILE#KEY a list in JSON or YAML.
    """
    from costspec.api.init import init

    text, size, notes = init(sources, output)
    if output == "-":
        console.put(text.encode())
        console.note(*notes)
        return
    console.note(
        f"Wrote {output}: {size}.",
        *notes,
        "Next: decide which intents are at risk and how much worse their mistakes are. "
        f"The comments in the file say how. Then run: costspec validate {output}",
    )
