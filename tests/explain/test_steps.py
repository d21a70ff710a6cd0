import random
from dataclasses import replace

import numpy as np
import pytest
from people import STRANGER, households, pairs, run, sample, table, usual

from linkage import InputError
from linkage.estimate.stored import Trained
from linkage.explain import Record, explain_records
from linkage.explain.steps import Outcome
from linkage.explain.text import explanation_lines

ONE, OTHER = Record("a", "x", STRANGER), Record("b", "y", STRANGER)


def records_of(tables):
    return {
        (source, row["record_id"]): Record(source, row["record_id"], row)
        for source, records in tables.items()
        for row in records.to_pylist()
    }


def test_steps_add_up_to_what_the_run_found():
    result = households(output={"non_links": True}, deterministic={"keys": [["birth_date"]]})
    trained = Trained.from_json(result.trained.to_json())
    records = records_of(sample("households", 600).sources)
    for (a, b), row in random.Random(1).sample(sorted(pairs(result).items()), 25):
        found = explain_records(trained, records["b", b], records["a", a])
        assert (found.left, found.right) == (("a", a), ("b", b))
        assert sum(step.weight for step in found.steps) == pytest.approx(row["match_weight"])
        assert found.match_weight == pytest.approx(row["match_weight"])
        assert [s.level for s in found.steps] == [row[f"level_{s.field}"] for s in found.steps]
        assert list(found.passes) == row["passes"]
        assert found.match_keys == ("birth_date",) * (row["level_birth_date"] == "exact")
        assert sum(found.classes.values()) == pytest.approx(1)
        odds = np.exp2(found.match_weight + found.prior_weight)
        assert found.classes["match"] + found.classes["mover"] == pytest.approx(odds / (1 + odds))


def test_rarity_brackets_the_true_count():
    people = sample("households", 600)
    sexes = [sex for records in people.sources.values() for sex in records["sex"].to_pylist()]
    steps = {step.field: step for step in explain_records(usual().trained, ONE, OTHER).steps}
    assert steps["sex"].records[0] <= sexes.count("M") <= steps["sex"].records[1]
    assert steps["surname"].records[0] == 1


def test_values_are_cleaned_as_the_run_cleaned_them():
    tables = {
        "a": table("born note", ("03/04/1980", "n/a"), ("25/04/1990", "x")),
        "b": table("born note", ("04/03/1980", "\x1b[2Jhello"), ("04/26/1990", "y")),
    }
    result, records = run(tables, {"born": "date", "note": "text"}, [["born"]]), records_of(tables)
    found = explain_records(result.trained, records["a", "0"], records["b", "0"])
    born, note = found.steps
    assert (born.written, born.cleaned) == (("03/04/1980", "04/03/1980"), ("1980-04-03",) * 2)
    assert (note.level, note.records, note.weight) == (None, None, 0)
    assert "(discarded)" in explanation_lines(found)
    assert "\x1b" not in explanation_lines(found)


def test_keys_alone_have_no_steps():
    tables = {"a": table("x", "A", "A")}
    result = run(tables, {}, None, deterministic={"keys": [["x"]], "alone": True})
    found = explain_records(result.trained, *records_of(tables).values())
    assert found.steps == ()
    assert "x (deterministic)" in explanation_lines(found)


def test_a_pair_that_no_pass_finds_is_still_weighed():
    found = explain_records(usual().trained, ONE, Record("b", "y", {"surname": "Vexworthy"}))
    assert found.passes == ()
    assert found.match_weight > 0
    assert "none finds this pair" in explanation_lines(found)


def test_a_record_that_changed_after_the_run_is_noticed():
    found = explain_records(usual().trained, ONE, OTHER)
    for change in (0, 1):
        outcome = Outcome(found.match_weight + change, 0.99, "link", True)
        assert ("has changed" in explanation_lines(replace(found, outcome=outcome))) == change


@pytest.mark.parametrize(
    ("other", "complaint"),
    [
        (ONE, "two different records"),
        (ONE._replace(id="z"), '"a" is unique'),
        (ONE._replace(source="census"), 'no source "census". The sources are a, b'),
    ],
)
def test_pairs_that_cannot_be_are_refused(other, complaint):
    with pytest.raises(InputError, match=complaint):
        explain_records(usual().trained, ONE, other)
