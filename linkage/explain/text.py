"""An explanation for the terminal."""

from collections.abc import Iterator
from itertools import accumulate

from rich.cells import cell_len, set_cell_size

from linkage.explain.steps import Explanation, Step

WIDEST_VALUE = 32


def explanation_lines(found: Explanation) -> str:
    classes = ", ".join(f"{name} {chance:.4f}" for name, chance in found.classes.items())
    passes = (f"{p} (deterministic)" if p in found.match_keys else p for p in found.passes)
    facts = {
        "Match weight": f"{found.match_weight:.2f} bits",
        "Prior": f"{found.prior_weight:.2f} bits, or 1 pair in {1 + 2**-found.prior_weight:,.0f}",
        "Pair alone": classes,
        "Passes": "; ".join(passes) or "none finds this pair, so it was never compared",
        **dict(_outcome(found)),
    }
    return "\n".join([*_table(found), "", *(f"{name:<14}{text}" for name, text in facts.items())])


def _table(found: Explanation) -> Iterator[str]:
    names = map(":".join, (found.left, found.right))
    rows = [("Field", *names, "Level", "Records", "Weight", "Total")]
    for step, total in zip(found.steps, accumulate(s.weight for s in found.steps), strict=True):
        records = "{:,}-{:,}".format(*step.records) if step.records else ""
        figures = f"{step.weight:+z.2f}", f"{total:z.2f}"
        rows.append((step.field, *_values(step), step.level or "missing", records, *figures))
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        yield "  ".join(set_cell_size(c, w) if n < 4 else c.rjust(w) for n, (c, w) in cells)


def _values(step: Step) -> Iterator[str]:
    """Cleaned values, which hold nothing that a terminal would act on."""
    for written, cleaned in zip(step.written, step.cleaned, strict=True):
        shown = cleaned or ("(discarded)" if written and written.strip() else "")
        yield shown if len(shown) <= WIDEST_VALUE else f"{shown[: WIDEST_VALUE - 3]}..."


def _outcome(found: Explanation) -> Iterator[tuple[str, str]]:
    if (outcome := found.outcome) is None:
        return
    if outcome.match_weight is None:
        unwritten = ", and not written: it is too weak, or a label rules it out"
        yield "Decision", "non_link" + unwritten * bool(found.passes)
    else:
        yield "Probability", f"{outcome.match_probability:.4f}, given the records' other candidates"
        yield "Decision", outcome.decision
    yield "Cluster", "the same" if outcome.same_cluster else "not the same"
    if outcome.match_weight is not None and abs(outcome.match_weight - found.match_weight) > 1e-6:
        yield (
            "Warning",
            f"the run found {outcome.match_weight:.2f} bits: a record has changed since",
        )
