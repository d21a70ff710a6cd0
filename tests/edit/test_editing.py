import json
from decimal import Decimal

import pandas as pd
import pytest

from linkage.cli import main
from linkage.edit import Rules, edit
from linkage.errors import InputError

RULES = """
[fields]
age = { min = 0, max = 120, decimals = 0 }
"marital.status" = { values = ["single", "married"], cost = 2 }
"net pay" = { min = 0 }
tax = { min = 0, fixed = true }
gross = { cost = 2 }

[edits]
adult = { when = { "marital.status" = "married" }, require = "age >= 16" }
total = "`net pay` + tax = gross"
"""
DATA = """id,age,marital.status,net pay,tax,gross,old
1,40,married,100.1,20.2,120.3,007
2,4,married,100.1,20.2,120.3,
3,4,married,100.1,20.2,120.3,x
4,12,single,lots,0.1,0.3,y
5,30,single,10,-1,9,z
"""


def test_the_command_repairs_logs_and_keeps_what_it_cannot_repair(spark, tmp_path):
    (tmp_path / "rules.toml").write_text(RULES)
    (tmp_path / "pay.csv").write_text(DATA)
    files, output = [str(tmp_path / "rules.toml"), str(tmp_path / "pay.csv")], tmp_path / "out"
    assert main(["edit", *files, "--id", "id", "--output", str(output)]) == 0

    records = pd.read_parquet(output / "records").sort_values("id").fillna("")
    assert records.to_numpy().tolist() == [
        ["1", "40", "married", "100.1", "20.2", "120.3", "007", "passed"],
        ["2", "40", "married", "100.1", "20.2", "120.3", "", "repaired"],
        ["3", "40", "married", "100.1", "20.2", "120.3", "x", "repaired"],
        ["4", "12", "single", "0.2", "0.1", "0.3", "y", "repaired"],
        ["5", "30", "single", "10", "-1", "9", "z", "unrepaired"],
    ]
    changes = pd.read_parquet(output / "changes").sort_values("record_id")
    assert changes.assign(failed_edits=changes.failed_edits.map(list)).to_numpy().tolist() == [
        ["2", "age", "4", "40", ["adult"]],
        ["3", "age", "4", "40", ["adult"]],
        ["4", "net pay", "lots", "0.2", []],
    ]
    summary = json.loads((output / "summary.json").read_text())
    assert (summary["passed"], summary["repaired"], summary["unrepaired"]) == (1, 3, 1)
    assert summary["failures"] == {"adult": 2, "tax.min": 1}


def test_typed_columns_get_values_they_can_hold_even_without_a_donor(spark):
    frame = spark.createDataFrame(
        [(1, 1, 10, Decimal("0.00")), (2, 1, None, None)], "id int, kind int, n int, m decimal(4,2)"
    )
    fields = {"kind": [1, 2], "n": {"cost": 2}, "m": {}}
    rules = Rules.parse({"fields": fields, "edits": {"third": "3 * m >= n", "n": "n >= 1"}})
    edited = edit(frame, rules, "id", max_changes=1)
    assert sorted(map(tuple, edited.records.collect())) == [
        (1, 1, 10, Decimal("3.34"), "repaired"),
        (2, 1, None, None, "unrepaired"),
    ]
    edited.release()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": {}}, '"name" holds no numbers'),
        ({"n": ["1", "many"]}, 'cannot take the listed value "many"'),
        ({"id": {}}, "cannot also be an edited field"),
    ],
)
def test_columns_that_do_not_fit_the_rules_are_refused(spark, fields, message):
    frame = spark.sql("select 1 as id, 'Ann' as name, 1 as n")
    with pytest.raises(InputError, match=message):
        edit(frame, Rules.parse({"fields": fields}), "id")


def test_inconsistent_edits_exit_2_before_the_data_is_opened(tmp_path, capsys):
    (tmp_path / "rules.toml").write_text(RULES + 'old = "age >= 121"')
    arguments = ["absent.csv", "--id", "id", "--output", str(tmp_path / "out")]
    assert main(["edit", str(tmp_path / "rules.toml"), *arguments]) == 2
    assert '"age.max", "old"' in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
