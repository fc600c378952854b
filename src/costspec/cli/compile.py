import sys
from typing import Any

import click

from costspec.cli import console, options

# What the start of an earlier export holds.
_SIGNATURES = {
    "json": b'"format": "costspec-matrix"',
    "npz": b"format_version.npy",
    "csv": b"fixed,severity,fingerprint,format_version",
    "sql": b"-- costspec-sql",
}


@click.command("compile")
@options.spec
@click.option("--to", "kind", type=click.Choice(list(_SIGNATURES)), help="Default: by the output's ending, or json.")
@options.classes
@options.output("Default: standard output.")
@click.option("--table", metavar="NAME", help="For sql: the table to score. Default: predictions.")
@click.option("--threshold", metavar="NUMBER", help="For sql: hand off below this confidence.")
@options.columns("truth", "prediction", "confidence", "count")
def command(kind: str | None, output: str | None, force: bool, **given: Any) -> None:
    """Export the matrix, for an evaluator that has no costspec. A cell costs fixed + r × severity."""
    from costspec.api.entries import read_threshold
    from costspec.api.outputs import write
    from costspec.api.scoring import class_names
    from costspec.costs import exports, sql

    ending = (output or "").rpartition(".")[2].lower()
    kind, to_file = kind or (ending if ending in _SIGNATURES else "json"), output not in (None, "-")
    if to_file and ending in ("xlsx", "npy", "parquet", "tsv"):
        raise click.UsageError(f"compile writes json, npz, csv or sql, not {ending}")
    query = {
        key: given[key] for key in ("table", "truth", "prediction", "confidence", "count", "threshold") if given[key]
    }
    if query and kind != "sql":
        raise click.UsageError(f"--{next(iter(query))} goes with --to sql")
    if kind == "npz" and not to_file and sys.stdout.isatty():
        raise click.UsageError("npz is not text; name a file with -o")
    if "threshold" in query:
        query["threshold"] = read_threshold(query["threshold"])
    costs = options.load(given)
    classes = class_names(costs, given["classes"])
    exporters = {"json": exports.to_json, "npz": exports.to_npz, "csv": exports.to_csv}
    data = sql.to_sql(costs, classes, sql.Query(**query)) if kind == "sql" else exporters[kind](costs, classes)
    if output and to_file:
        write(output, data, _SIGNATURES[kind], force=force)
        console.note(f"Wrote {output}.")
    else:
        console.put(data)
