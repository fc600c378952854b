from typing import Any

import click

from costspec.cli import console, options


@click.command("tune")
@options.spec
@click.option("--validation", metavar="FILE", required=True, help="Predictions to choose on.")
@click.option("--test", metavar="FILE", help="Predictions to report on. Without it, costs are cross-validated.")
@options.cells
@click.option("--threshold", metavar="NUMBER", help="Also say for which r this threshold is the cheapest.")
@click.option("--accuracy", metavar="SHARE", help="The same for the lowest threshold with this share of answers right.")
@options.output("Write the policy here, as JSON.")
@options.predictions
@click.option("--validation-truths", metavar="FILE", help="The truths, where --validation has none.")
@click.option("--test-truths", metavar="FILE", help="The truths, where --test has none.")
@options.everything
@options.format()
def command(threshold: str | None, accuracy: str | None, output: str | None, force: bool, **given: Any) -> None:
    """Choose the cheapest threshold for each scenario and r.

    With a column of probabilities per intent, also calibrate them and decide by least expected cost.
    """
    from costspec.api.display import Page
    from costspec.api.tuning import TunedPolicy, given_choice, tuning_of
    from costspec.render import tuning as render
    from costspec.render.scores import columns_in_words
    from costspec.sources.predictions import Predictions

    if threshold and accuracy:
        raise click.UsageError("give --threshold or --accuracy, not both")
    costs = options.load(given)

    def read(split: str) -> Predictions:
        return Predictions(given[split], costs.naming, options.reading(costs, given, given[f"{split}_truths"]))

    validation = read("validation")
    tuning = tuning_of(options.view(costs, given), validation, read("test") if given["test"] else None)
    asked, why = given_choice(tuning, threshold, accuracy)
    notes = [f"Validation: {note}." for note in validation.notes]
    if columns := validation.columns_used(confidence=True):
        notes.append(columns_in_words(dict(columns)))
    rasa = validation.unthresholded_note is not None
    page = Page(
        lambda: render.page(tuning, asked, why_given=why, notes=notes, rasa=rasa, everything=given["everything"]),
        lambda: render.to_data(tuning, asked),
    )
    if tuning.choices and output:  # chosen first, so that a failure leaves no policy behind
        TunedPolicy(tuning).save(output, force=force)
    console.show(page, given["format"])
    if output:
        console.note(f"Wrote {output}. Score it on new data with: costspec score SPEC FILE --policy {output}")
