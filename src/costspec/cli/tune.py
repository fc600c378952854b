"""`costspec tune`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from costspec.cli import console, options
from costspec.cli.options import DataOptions, DisplayOptions, SpecOptions
from costspec.errors import InputError

if TYPE_CHECKING:
    from costspec.policies.reverse import Asked


@click.command("tune")
@options.spec(options.scenarios, options.ratios)
@click.option("--validation", metavar="FILE", required=True, help="Predictions to choose on.")
@click.option("--test", metavar="FILE", help="Predictions to report on. Without it, costs are cross-validated.")
@click.option("--threshold", metavar="NUMBER", help="Also say for which r this threshold is the cheapest.")
@click.option("--accuracy", metavar="SHARE", help="The same for the lowest threshold with this share of answers right.")
@options.max_handoff
@options.output("Write the policy here, as JSON.")
@options.force
@options.data(*options.PREDICTIONS)
@click.option("--validation-truths", metavar="FILE", help="The truths, where --validation has none.")
@click.option("--test-truths", metavar="FILE", help="The truths, where --test has none.")
@options.display(options.everything)
def command(
    spec: SpecOptions,
    validation: str,
    test: str | None,
    threshold: str | None,
    accuracy: str | None,
    max_handoff: str | None,
    output: str | None,
    force: bool,
    data: DataOptions,
    validation_truths: str | None,
    test_truths: str | None,
    display: DisplayOptions,
) -> None:
    """Choose the cheapest threshold for each scenario and r.

    With a column of probabilities per intent, also calibrate them and decide by least expected cost.
    """
    from costspec.api.arguments import read_cap
    from costspec.api.tune import tune_tables
    from costspec.cli.systems import read_one
    from costspec.sources.unused import require_options_used

    if test_truths and not test:
        raise click.UsageError("--test-truths goes with --test")
    asked = _asked(threshold, accuracy)
    share = read_cap(max_handoff)
    if asked is not None and share is not None:
        raise click.UsageError(
            "--threshold and --accuracy ask where a threshold is the cheapest of all; leave out --max-handoff"
        )
    selection = spec.selection()
    reading = data.reading(selection.costs)

    # These may bear on only one of the two files.
    shared = ["ignore", "sheet", "subset", "id", "text", "count"]
    sources = []
    for path, truths, keyword in (
        (validation, validation_truths, "validation_truths"),
        (test, test_truths, "test_truths"),
    ):
        if path is not None:
            sources.append(
                read_one(selection.costs, path, replace(reading, truths=truths, truths_keyword=keyword), shared)
            )
    require_options_used(sources)
    policy = tune_tables(selection, sources[0], sources[1] if test else None, asked, share)
    if policy.results and output:  # worked out first, so that a failure leaves no policy behind
        policy.save(output, force=force)
    console.show(policy, display)
    if output:
        console.note(f"Wrote {output}. Score it on new data with: costspec score SPEC FILE --policy {output}")


def _asked(threshold: str | None, accuracy: str | None) -> "Asked | None":
    from costspec.api.arguments import read_threshold
    from costspec.policies.reverse import Asked

    if threshold is not None and accuracy is not None:
        raise click.UsageError("give --threshold or --accuracy, not both")
    if threshold is not None:
        return Asked(threshold=read_threshold(threshold))
    if accuracy is None:
        return None
    share = read_threshold(accuracy, "accuracy")
    if not 0 < share <= 1:
        raise InputError("the accuracy is a share above 0 and at most 1, such as 0.95 or 95%")
    return Asked(accuracy=share)
