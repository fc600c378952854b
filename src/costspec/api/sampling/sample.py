"""`sample`: writes a sheet and its plan, or extends them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from costspec.api.entries import Entry
from costspec.api.outputs import rewrite, write
from costspec.api.sampling.logs import Logs
from costspec.api.sampling.plan import Pick, Plan, PlannedSystem, as_stored, plan_for, read_plan, text_digest
from costspec.api.sampling.sheet import Entered, FilledSheet, SheetOptions, merged, sheet_bytes
from costspec.costs.compiled import Costs
from costspec.errors import InputError
from costspec.evaluation.sampling.picking import first_labels, more_rows
from costspec.evaluation.sampling.strata import Cut, cut, handoffs_cost_alike
from costspec.keywords import keyword
from costspec.language.words import how_many, listing, quoted
from costspec.render.sampled import planned_lines
from costspec.sources.plans import plan_path

_WORKBOOKS = (".xlsx", ".xls", ".ods")


class _Earlier(NamedTuple):
    """A plan to extend, and all that has been entered on its sheets."""

    plan: Plan
    entered: Entered
    edited_texts: Mapping[str, str]
    labels: int

    @staticmethod
    def of(plan: Plan, sheet: FilledSheet | None, also: FilledSheet | None = None) -> "_Earlier":
        if sheet is None:
            return _Earlier(plan, {"truth": {}}, {}, 0)
        if also is None:
            entered = sheet.entered()
            return _Earlier(plan, entered, sheet.edited_texts(), len(entered[sheet.truth_column]))
        entered = merged(sheet, also)
        return _Earlier(plan, entered, also.edited_texts() | sheet.edited_texts(), len(entered[sheet.truth_column]))


def write_sample(
    costs: Costs, entries: Sequence[Entry], output: str, *, size: int, seed: int | None, filled: SheetOptions
) -> list[str]:
    """`filled` is the sheet whose labels are kept, which may be the output itself. Returns what to tell the user."""
    earlier = _earlier(costs, output, filled)
    logs = Logs(costs, entries)
    if earlier is None:
        _require_readable(logs)
    done: list[int] = []
    label_handoffs = not handoffs_cost_alike(costs)
    systems = logs.systems
    if earlier is not None:
        seed = _same_seed(earlier.plan, seed, size)
        positions, done = earlier.plan.match(logs)
        systems = [systems[position] for position in _in_planned_order(earlier.plan, positions)]
        label_handoffs |= earlier.plan.label_handoffs
    strata = cut([system.logged for system in systems], label_handoffs=label_handoffs)
    _require_enough(strata, size, len(systems))
    if earlier is not None:
        _require_same_strata(earlier.plan, strata, done)
    rows = [*done, *more_rows(strata, done, size, seed or 0)]
    ids, texts = logs.messages.at(rows)
    if not all(ids):
        remedy = f"give each row its own, or leave the column out with {keyword('ignore')} to go by the rows' numbers"
        raise InputError(f"{logs.name}: some rows have no id; {remedy}")
    decisions = zip(*(as_stored(system.logged.decisions[rows]) for system in systems), strict=True)
    digests = map(text_digest, texts or [None] * len(rows))
    plan = Plan(
        path=plan_path(output),
        spec=costs.spec,
        log=logs.name,
        seed=seed or 0,
        systems=list(map(PlannedSystem.of, systems)),
        label_handoffs=label_handoffs,
        layout=strata.layout,
        picks=list(map(Pick, ids, strata.of_rows[rows].tolist(), decisions, digests)),
    )
    earlier = earlier or _Earlier.of(plan, None)
    if texts is None and any(pick.text for pick in earlier.plan.picks):
        raise InputError(f"the sheet has texts, and none were found in {logs.name}; name them with {keyword('text')}")
    if texts is not None or earlier.edited_texts:
        logged = dict(zip(ids, texts or [], strict=False))
        texts = [earlier.edited_texts.get(id, logged.get(id)) for id in ids]
    data = sheet_bytes(ids, texts, earlier.entered)
    # The plan comes first: if the sheet then fails, the same command puts its new rows in.
    _save(plan.path, plan.to_bytes())
    _save(Path(output), data)
    return planned_lines(
        [system.findings for system in systems],
        strata.layout,
        sheet=output,
        plan=str(plan.path),
        picked=len(rows),
        labelled=earlier.labels,
        has_ids=logs.messages.has_ids,
        has_texts=logs.messages.has_texts,
    )


def _save(path: Path, data: bytes) -> None:
    """`_earlier` has seen to it that a file which is there loses nothing."""
    if path.exists():
        rewrite(path, data)
    else:
        write(path, data, None)


def _earlier(costs: Costs, output: str, filled: SheetOptions) -> _Earlier | None:
    target = Path(output)
    if target.suffix.lower() != ".csv":
        raise InputError("the sheet is written as CSV, so end its name in .csv; it may come back as xlsx")
    own_plan = plan_path(output)
    elsewhere = f"choose another name with {keyword('output')}"
    if filled.path != output and not (target.exists() and Path(filled.path).exists() and target.samefile(filled.path)):
        plan = plan_for(filled.path)
        is_its_own = own_plan.exists() and own_plan.samefile(plan.path)
        if not is_its_own and (target.exists() or own_plan.exists()):
            raise InputError(f"{output} or its plan exists, and does not go with {filled.path}; {elsewhere}")
        replaced = FilledSheet(costs, plan, SheetOptions(output)) if target.exists() else None
        return _Earlier.of(plan, FilledSheet(costs, plan, filled), replaced)
    if not own_plan.exists():
        if target.exists():
            raise InputError(
                f"{output} exists, and has no plan of that name beside it; {elsewhere}. If it is a sheet that was "
                f"renamed, also say {keyword('sample', output)} to keep its labels"
            )
        return None
    plan = read_plan(own_plan)
    earlier = _Earlier.of(plan, FilledSheet(costs, plan, filled) if target.exists() else None)
    for workbook in filter(Path.exists, map(target.with_suffix, _WORKBOOKS)):
        if _labels_in(costs, plan, str(workbook)) > earlier.labels:
            raise InputError(
                f"{workbook} has more labels than {output}; to keep them, say {keyword('sample', str(workbook))}"
            )
    return earlier


def _labels_in(costs: Costs, plan: Plan, path: str) -> int:
    """0 for a file that is no sheet of this plan."""
    with suppress(InputError):
        return _Earlier.of(plan, FilledSheet(costs, plan, SheetOptions(path))).labels
    return 0


def _same_seed(plan: Plan, seed: int | None, size: int) -> int:
    new_sheet = f"for a new sheet, choose another name with {keyword('output')}"
    if seed is not None and seed != plan.seed:
        raise InputError(
            f"{plan.path} was made with {keyword('seed', str(plan.seed))}; to extend it, keep that; {new_sheet}"
        )
    if size < len(plan.picks):
        raise InputError(
            f"{plan.path} already has {how_many(len(plan.picks), 'message')}, and {keyword('size')} counts those too; "
            f"to extend it, give a larger size; {new_sheet}"
        )
    return plan.seed


def _in_planned_order(plan: Plan, positions: Sequence[int]) -> list[int]:
    """For each system of the plan, which of the given ones it is."""
    if len(set(positions)) != len(plan.systems) or len(positions) != len(plan.systems):
        raise InputError(
            f"{plan.path} was made for {listing(system.name for system in plan.systems)}; to extend it, give just "
            f"those; for a new sheet, choose another name with {keyword('output')}"
        )
    return sorted(range(len(positions)), key=positions.__getitem__)


def _require_readable(logs: Logs) -> None:
    """A sheet of nothing but the rows' numbers is of little use, where the log has something better."""
    if not logs.messages.has_ids and not logs.messages.has_texts and (columns := logs.messages.telling_columns()):
        raise InputError(
            f"{logs.name}: no column is known to hold the messages' ids or texts. Name {quoted(columns, last='or')} "
            f"with {keyword('id')} or {keyword('text')}; or to go by the rows' numbers, say "
            f"{keyword('ignore', columns)}"
        )


def _require_enough(strata: Cut, size: int, systems: int) -> None:
    if not strata.layout.strata:
        reason = "the systems decide every message alike" if systems > 1 else "every message is handed off"
        raise InputError(f"no message needs a label, since {reason}; check the columns and the thresholds")
    least = sum(first_labels(strata.layout))
    if size < least:
        raise InputError(
            f"these logs need at least {least} labels for an estimate; say {keyword('size', str(least))} or more"
        )


def _require_same_strata(plan: Plan, strata: Cut, done: Sequence[int]) -> None:
    planned = plan.layout.strata
    are_in_place = strata.of_rows[list(done)].tolist() == [pick.stratum for pick in plan.picks]
    if strata.layout.strata[: len(planned)] != planned or not are_in_place:
        raise InputError(
            f"the confidences are not those that {plan.path} was made for; to extend it, give the logs as they were "
            "then, with the same options"
        )
