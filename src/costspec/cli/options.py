"""Options that mean the same in every command. Nothing heavy is imported until they are used."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from costspec.api.entries import Entry
    from costspec.costs.compiled import Costs
    from costspec.evaluation.view import View
    from costspec.sources.parts import Reading

Decorator = Callable[[Any], Any]
Given = dict[str, Any]

SYSTEM_HELP = (
    "SYSTEM is [NAME=]FILE[@THRESHOLD]. FILE may be a folder, a+b, a quoted pattern, or - for standard input. "
    "@best is the cheapest threshold for each scenario and r, cross-validated. "
    "@POLICY.json decides by a policy that tune wrote."
)
_COLUMNS = {
    "truth": "the right intent",
    "prediction": "the predicted intent",
    "confidence": "the confidence",
    "id": "the message's id",
    "text": "the message's text",
    "count": "how many messages a row stands for",
}


def _together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def columns(*roles: str) -> Decorator:
    return _together(
        *(click.option(f"--{role}", metavar="COLUMN", help=f"The column with {_COLUMNS[role]}.") for role in roles)
    )


def format(*choices: str) -> Decorator:
    return click.option(
        "--format", type=click.Choice(choices or ["text", "json", "markdown"]), default="text", help="Default: text."
    )


def output(help: str, **settings: Any) -> Decorator:
    return _together(
        click.option("-o", "--output", metavar="FILE", help=help, **settings),
        click.option("--force", is_flag=True, help="Replace a file that is no earlier output of this kind."),
    )


labels = click.option("--labels", metavar="FILE", help="The label set, in place of the spec's own.")
spec = _together(click.argument("spec"), labels)
classes = click.option("--classes", metavar="FILE", help="The names of class numbers, in order.")
sheet = click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
ratios = click.option("--r", metavar="NUMBER", multiple=True, help="A value of r, in place of the spec's. Repeats.")
scenarios = click.option("--scenario", metavar="NAME", multiple=True, help="Only this scenario. Repeats.")
cells = _together(scenarios, ratios)
everything = click.option("--all", "everything", is_flag=True, help="Show every row and every detail.")
unpaired = click.option("--unpaired", is_flag=True, help="The systems saw different messages.")
by = click.option("--by", metavar="COLUMN", help="Also give the cost for each value of this column.")
prices = click.option("--price", metavar="NAME=AMOUNT", multiple=True, help="A system's own price per message.")
predictions = _together(
    columns(*_COLUMNS),
    classes,
    click.option(
        "--scores",
        type=click.Choice(["probabilities", "log-probabilities", "logits"]),
        default="probabilities",
        help="What a column per class holds.",
    ),
    sheet,
)
systems = _together(
    click.option("--threshold", metavar="NUMBER", help="The threshold of each system that has no @."),
    click.option("--policy", metavar="FILE", help="Or a policy that tune wrote, for each system that has no @."),
    predictions,
    click.option("--truths", metavar="FILE", help="The truths, where the predictions have none."),
    click.option("--rows", type=click.Choice(["truth", "prediction"]), help="What a confusion matrix's rows are."),
)


def load(given: Given) -> "Costs":
    from costspec.api.loading import load

    if given["spec"].lower().endswith((".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")):
        raise click.UsageError("the spec comes first, then the data: SPEC is a YAML file")
    return load(given["spec"], labels=given["labels"])


def view(costs: "Costs", given: Given, also: Iterable[str] = ()) -> "View":
    from costspec.evaluation.view import View

    return View.of(
        costs, given.get("scenario", ()), given.get("r", ()), [*also, *["--price"] * bool(given.get("price"))]
    )


def reading(costs: "Costs", given: Given, truths: str | None = None) -> "Reading":
    from costspec.api.scoring import class_names
    from costspec.sources.parts import Reading
    from costspec.sources.tables.base import Hints

    named = {role: given.get(role) for role in _COLUMNS} | {"segment": given.get("by")}
    hints = Hints(
        columns={role: name for role, name in named.items() if name},
        sheet=given["sheet"],
        matrix_rows=given.get("rows"),
    )
    return Reading(
        hints=hints,
        classes=class_names(costs, given["classes"]),
        scores=given.get("scores", "probabilities"),
        truths=truths or given.get("truths"),
    )


def entries(costs: "Costs", arguments: Iterable[str], given: Given) -> "list[Entry]":
    from costspec.api.entries import entries_of

    if given["policy"] and given["threshold"]:
        raise click.UsageError("give --policy or --threshold, not both")
    return entries_of(
        costs,
        list(arguments),
        reading(costs, given),
        threshold=given["threshold"],
        policy=given["policy"],
        prices=given.get("price", ()),
    )
