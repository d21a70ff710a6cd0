"""`linkage profile`: what a job's sources hold and what its passes cost, before a run."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from linkage.job.files import load_job, open_sources
from linkage.prepare.job_text import blocking_text, quote
from linkage.prepare.profile import Profile, profile
from linkage.spark.session import start_session

MOST_PLACEHOLDERS = 10  # shown for a field


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB.toml", help="the job file")


def run(arguments: Namespace) -> None:
    job = load_job(None, arguments.job)
    found = profile(job, open_sources(start_session(), job))
    sections = [_completeness(found), _values(found), _passes(found)]
    if job.blocking.passes is None and found.layout.blocking:
        advice = "These passes were chosen from the data. To keep them, add to the job file:"
        sections.append(iter([advice, "", blocking_text(found.layout.blocking)]))
    print("\n\n".join("\n".join(section) for section in sections))


def _completeness(found: Profile) -> Iterator[str]:
    names = [source.name for source in found.layout.job.sources]
    yield from _table(
        ["Filled", *names, "Distinct", "Discarded"],
        ["(records)", *(f"{records:,}" for records in found.records), "", ""],
        *(
            [f.name, *(f"{share:.1%}" for share in f.filled), f"{f.distinct:,}", f"{f.discarded:,}"]
            for f in found.fields
        ),
    )


def _values(found: Profile) -> Iterator[str]:
    yield "Frequent values"
    for field in found.fields:
        yield f"  {field.name}: {_listed(field.frequent) or 'none'}"
    if suspect := [field for field in found.fields if field.placeholders]:
        yield "\nLikely placeholders. If they are, list them under the field's `missing`."
        for field in suspect:
            yield f"  {field.name}: {_listed(field.placeholders)}"


def _listed(values: dict[str, int]) -> str:
    shown = list(values.items())[:MOST_PLACEHOLDERS]
    return ", ".join(f"{quote(value)} ({records:,})" for value, records in shown)


def _passes(found: Profile) -> Iterator[str]:
    rows = []
    names = found.layout.pass_names[: len(found.layout.main_keys)]  # residual ones have no count
    for name, tally in zip(names, found.counts.passes, strict=False):
        keyed = tally.totals[1].sum() / max(sum(found.records), 1)
        largest = f"{tally.records.max():,}" if len(tally.records) else "small"
        rows.append([name, f"{tally.all_pairs:,}", f"{keyed:.1%}", largest])
    total = ["(at most)", f"{found.counts.pairs.sum():,}", "", ""]
    yield from _table(["Pass", "Pairs", "With a key", "Largest block"], *rows, total)
    if found.refusal:
        yield f"\nA run would stop. {found.refusal}"


def _table(*rows: Sequence[str]) -> Iterator[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        figures = (cell.rjust(width) for cell, width in zip(cells, widths, strict=True))
        yield "  ".join([name.ljust(first), *figures]).rstrip()
