import numpy as np
import pytest
from people import settings_for

from linkage import Job
from linkage.report.subgroups import link_rates


@pytest.mark.parametrize(
    ("report", "shown"),
    [
        ({}, {"B": 10, None: 30}),
        ({"subgroups": ["band"]}, {"A": 0, "B": 10, "C": 30}),
    ],
)
def test_a_rate_that_tells_of_every_member_is_named_only_on_request(report, shown):
    job = Job.parse(settings_for("a", {"band": "category"}, [["band"]]) | {"report": report})
    groups = [{"source": 0, "value": v, "key": n, "records": 30} for n, v in enumerate("ABC")]
    columns = {"part": [0, 0], "source": [0, 0], "key": [1, 2], "linked": [10, 30]}
    by_group = {name: np.array(values) for name, values in columns.items()}
    listed = [{"column": "band", "part": 0, "groups": groups}]
    [rates] = link_rates(job, listed, by_group, np.array([90]), np.array([40]))
    assert {group["value"]: group["linked"] for group in rates["groups"]} == shown
