from typing import Any

import click

from costspec.cli import console, options

_COUNT = click.IntRange(0, 10**15)


@click.command("break-even")
@click.option("--wrong", nargs=2, type=_COUNT, required=True, metavar="A B", help="Each system's wrong answers.")
@click.option("--handed", nargs=2, type=_COUNT, required=True, metavar="A B", help="Each system's hand-offs.")
@click.option("--messages", type=click.IntRange(1), metavar="N", help="How many each saw: adds costs per message.")
@options.ratios
@options.format()
def command(wrong: tuple[int, int], handed: tuple[int, int], messages: int | None, **given: Any) -> None:
    """Find the r at which two systems cost the same on the same messages, all wrong answers counting alike."""
    from costspec.api.counting import break_even_page

    console.show(break_even_page(wrong, handed, messages, given["r"]), given["format"])
