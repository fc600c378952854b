"""Whether a test set holds the messages that a choice was made on.

Equal ids prove nothing by themselves, since each file may number its rows from 0. Nor do equal contents:
many people write "hi", and an LLM gives many rows the confidence 0.9. So the evidence is one of three things:

- Much of the content occurs exactly once in each set. Chance repeats what is common, not what is rare.
- The ids that both sets have stand for the same content in both: nearly all of them, or some with rare content.
- Nothing at all tells the two sets apart.

The content is the text, or failing that the truth, the prediction and the confidence together.
"""

from typing import NamedTuple

import numpy as np

from costspec.costs.arrays import Ints
from costspec.data.coded import Coded
from costspec.data.grouping import sum_by
from costspec.data.messages import Messages
from costspec.data.pairing import wording
from costspec.data.precision import at_one_precision

# Of the ids in both sets, this share must agree in content.
_AGREEING_IDS = 0.9
# Of the smaller set, this share must occur once in each. By chance at most 37% of rows can, and few texts do.
_RARE_ROWS = 0.5
_RARE_TEXTS = 0.05
_FEWEST_RARE = 10


class Overlap(NamedTuple):
    """How many test messages are validation messages, and by what they were recognised."""

    messages: int
    evidence: str


def find_overlap(validation: Messages, test: Messages, *, use_ids: bool = True) -> Overlap | None:
    """None where the test messages can pass for new ones."""
    has_texts = _both_have(validation, test, "text")
    if has_texts:
        validation_content, test_content = _shared_codes(validation, test, "text")
        content = "texts"
    else:
        validation_content, test_content = _row_codes(validation, test)
        content = "truths, predictions and confidences"
    size = int(max(validation_content.max(), test_content.max())) + 1
    in_validation = sum_by(validation_content, validation.rows.each_count(), size)
    in_test = sum_by(test_content, test.rows.each_count(), size)
    is_rare = (in_validation == 1) & (in_test == 1)
    share = _RARE_TEXTS if has_texts else _RARE_ROWS
    smaller = min(validation.rows.messages, test.rows.messages)
    if np.count_nonzero(is_rare) >= max(_FEWEST_RARE, share * smaller):
        return Overlap(int(np.minimum(in_validation, in_test).sum()), content)
    ids_differ = False
    if use_ids and _both_have(validation, test, "id"):
        validation_ids, test_ids = _shared_codes(validation, test, "id")
        ids_in_both = np.count_nonzero(np.isin(test_ids, validation_ids))
        agreeing = np.isin(test_ids * size + test_content, validation_ids * size + validation_content)
        most_agree = agreeing.any() and agreeing.sum() >= _AGREEING_IDS * ids_in_both
        rare_agree = np.count_nonzero(agreeing & is_rare[test_content]) >= (1 if has_texts else _FEWEST_RARE)
        if most_agree or rare_agree:
            return Overlap(test.rows.messages_in(agreeing), f"ids and the same {content}")
        ids_differ = not ids_in_both
    if np.array_equal(in_validation, in_test) and (has_texts or not ids_differ):
        return Overlap(test.rows.messages, content)
    return None


def _both_have(validation: Messages, test: Messages, role: str) -> bool:
    """A column that is empty throughout does not count."""
    return all(role in each.rows.names and any(each.rows.names[role].names) for each in (validation, test))


def _split(codes: Ints, validation: Messages) -> tuple[Ints, Ints]:
    wide = codes.astype(np.int64)
    return wide[: len(validation.truths)], wide[len(validation.truths) :]


def _shared_codes(validation: Messages, test: Messages, role: str) -> tuple[Ints, Ints]:
    """One column of both sets, with equal codes for equal ids or wordings."""
    columns = []
    for messages in (validation, test):
        column = messages.rows.names[role]
        if role == "text":
            names = [wording(name) or name for name in column.names]
        else:
            names = [(name or "").strip() for name in column.names]
        columns.append(Coded(column.codes, names))
    return _split(Coded.concat(columns).codes, validation)


def _row_codes(validation: Messages, test: Messages) -> tuple[Ints, Ints]:
    """Equal codes for rows with the same truth, prediction and confidence."""
    confidences = np.concatenate(at_one_precision([validation.predicted.confidence, test.predicted.confidence]))
    distinct, confidence_codes = np.unique(confidences, return_inverse=True)
    cells = np.concatenate([validation.cells.keys, test.cells.keys])
    _, codes = np.unique(cells * len(distinct) + confidence_codes, return_inverse=True)
    return _split(codes, validation)
