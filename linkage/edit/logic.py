"""What follows from the edits alone, before any data is read."""

import numpy as np

from linkage.edit.expressions import describe
from linkage.edit.rules import Rules
from linkage.errors import InputError, did_you_mean
from udfs.edit.edits import Edits
from udfs.edit.implied import MOST_EDITS, TooManyEdits, closure, eliminate, essential
from udfs.edit.program import complete


def check_consistency(rules: Rules) -> np.ndarray:
    """Return a record that passes, or refuse, naming edits that cannot all hold."""
    example = _example(rules.edits)
    if example is not None:
        return example
    conflict = list(dict.fromkeys(rules.names))
    for name in list(conflict):  # whatever the conflict survives without is not part of it
        rest = [other for other in conflict if other != name]
        if _example(rules.edits.take(np.isin(rules.names, rest))) is None:
            conflict = rest
    listed = ", ".join(f'"{name}"' for name in conflict)
    raise InputError(f"{rules.origin}: no record can pass, because these edits conflict: {listed}.")


def impossible_values(rules: Rules) -> dict[str, list[str]]:
    """The values that no passing record can have, which usually point to a mistaken edit."""
    edits, examples = rules.edits, check_consistency(rules)[None]
    impossible: dict[str, list[str]] = {}
    for index, field in enumerate(edits.fields):
        for code, value in enumerate(field.values):
            is_field = np.arange(len(edits.fields)) == index
            if edits.passes(np.where(is_field, code, examples)).any():
                continue
            example = complete(edits, np.where(is_field, code, np.nan), examples[0])
            if example is None:
                impossible.setdefault(field.name, []).append(value)
            else:
                examples = np.vstack([examples, example])
    return impossible


def implied_edits(rules: Rules, without: str | None = None) -> list[str]:
    """In words, the new edits that follow from eliminating one field, or else any fields."""
    names = [field.name for field in rules.edits.fields]
    if without is not None and without not in names:
        raise InputError(f'{rules.origin} has no field "{without}".{did_you_mean(without, names)}')
    try:
        explicit = essential(rules.edits)
        edits = closure(explicit) if without is None else eliminate(explicit, names.index(without))
    except TooManyEdits:
        raise InputError(
            f"{rules.origin} implies more than {MOST_EDITS:,} edits. Eliminate one field at a "
            "time; editing itself does not need the list."
        ) from None
    return sorted(set(describe(edits)) - set(describe(explicit)))


def _example(edits: Edits) -> np.ndarray | None:
    return complete(edits, np.full(len(edits.fields), np.nan), np.zeros(len(edits.fields)))
