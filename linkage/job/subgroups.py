"""The columns that the report gives link rates by."""

from linkage.job.expressions import parse_key_part
from linkage.job.layout import Layout
from udfs.block.parts import KeyPart

MOST_BY_DEFAULT = 4  # fields


def subgroup_names(layout: Layout) -> list[str]:
    job = layout.job
    if job.report.subgroups is not None:
        return list(job.report.subgroups)
    return [name for name, field in job.fields.items() if field.type == "category"][
        :MOST_BY_DEFAULT
    ]


def subgroup_parts(layout: Layout) -> tuple[KeyPart, ...]:
    parts = (parse_key_part(name, layout.job.fields) for name in subgroup_names(layout))
    return tuple(KeyPart(list(layout.columns).index(column), how) for column, how in parts)
