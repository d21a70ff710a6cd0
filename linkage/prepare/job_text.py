"""A proposed job as commented TOML. It holds paths and column names, and no personal value."""

import re
import textwrap
from collections.abc import Sequence

from linkage.job.field_types import FIELD_TYPES
from linkage.job.schema import Source
from linkage.prepare.propose import Proposal

HEADING = """\
# Proposed by `linkage init`. Check it, then:
#   linkage profile JOB.toml            to see the values and the cost of a run
#   linkage run JOB.toml --output DIR   to link"""
UNIQUE = "# unique = true  # if nobody is in this source twice: it makes the links more accurate"
BLOCKING = """\
# The blocking passes are chosen from the data. To fix them, copy those that
# `linkage profile` prints to the end of this file."""


def job_text(sources: Sequence[Source], proposals: Sequence[Proposal]) -> str:
    lines = [HEADING]
    for source in sources:
        settings = source.model_dump(exclude_defaults=True)
        lines += ["", "[[sources]]", *(f"{key} = {quote(v)}" for key, v in settings.items())]
        lines += [UNIQUE] * (len(sources) > 1)
    types = f"column = type. The types are {', '.join(FIELD_TYPES)}."
    lines += ["", *textwrap.wrap(types, 90, initial_indent="# ", subsequent_indent="# ")]
    lines += ["[fields]", *(_field(proposal) for proposal in proposals if not proposal.doubt)]
    for doubt in dict.fromkeys(proposal.doubt for proposal in proposals if proposal.doubt):
        lines += ["", f"# Left out, as {doubt}:"]
        lines += [f"# {_field(proposal)}" for proposal in proposals if proposal.doubt == doubt]
    return "\n".join([*lines, "", BLOCKING, ""])


def blocking_text(passes: Sequence[Sequence[str]]) -> str:
    rows = (f"  [{', '.join(map(quote, key))}]," for key in passes)
    return "\n".join(["[blocking]", "passes = [", *rows, "]"])


def quote(text: str) -> str:
    r"""A TOML string that stays on one line, so it is also safe in a comment.

    >>> print(quote('año "2"\n'))
    "año \"2\"\U0000000A"
    """
    marked = re.sub(r'["\\]', r"\\\g<0>", text)
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in marked) + '"'


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else quote(name)


def _table(entries: dict[str, str]) -> str:
    return "{ " + ", ".join(f"{_key(key)} = {value}" for key, value in entries.items()) + " }"


def _field(proposal: Proposal) -> str:
    name, columns = proposal.name, proposal.columns
    by_source = {
        "columns": {c.source: quote(c.name) for c in columns if c.name != name},
        "part": {c.source: quote(c.part) for c in columns if c.part},
        "format": {c.source: quote(c.guess.format) for c in columns if c.guess.format},
    }
    settings = {setting: _table(entries) for setting, entries in by_source.items() if entries}
    if missing := sorted({word for column in columns for word in column.guess.missing}):
        settings["missing"] = f"[{', '.join(map(quote, missing))}]"
    kind = quote(proposal.type)
    return f"{_key(name)} = {_table({'type': kind, **settings}) if settings else kind}"
