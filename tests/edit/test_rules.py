import itertools
import re

import numpy as np
import pytest

from linkage.edit import Rules, check_consistency, implied_edits, impossible_values
from linkage.errors import InputError
from udfs.edit.repair import Repairer

FAMILY = {
    "fields": {
        "age": ["0-15", "16+"],
        "marital": ["single", "married", "widowed"],
        "relation": ["head", "spouse", "child"],
    },
    "edits": {
        "too_young": {"never": {"age": "0-15", "marital": ["married", "widowed"]}},
        "spouse": {"never": {"marital": ["single", "widowed"], "relation": "spouse"}},
    },
}


def linear(*conditions, **field):
    edits = {f"e{index}": condition for index, condition in enumerate(conditions)}
    return Rules.parse({"fields": dict.fromkeys(["x1", "x2", "x3"], field), "edits": edits})


def repaired(rules, record):
    repairer = Repairer(rules.edits, check_consistency(rules)[None])
    return repairer.repair(np.array(record, float))[0].tolist()


def test_a_married_child_spouse_is_repaired_by_age_alone():
    rules = Rules.parse(FAMILY)
    records = np.array(list(itertools.product(range(2), range(3), range(3))), float)
    assert rules.edits.passes(records).sum() == 9
    assert implied_edits(rules) == ["never age in (0-15) and relation in (spouse)"]
    assert repaired(rules, [0, 1, 1]) == [1, 1, 1]


def test_a_wrong_part_of_a_total_is_found():
    rules = linear("x1 + x2 = x3", "x1 <= 2*x2", "x1 >= 0", "x2 >= 0")
    assert implied_edits(rules, without="x1") == ["x2 <= x3", "x3 <= 3 * x2"]
    assert repaired(rules, [50, 10, 24]) == [14, 10, 24]


def test_a_conflict_names_only_the_edits_in_it():
    rules = linear("x1 <= x2", "x1 >= 0", "x2 <= x3", "x3 <= x1 - 1")
    with pytest.raises(InputError, match=r'conflict: "e0", "e2", "e3"\.'):
        check_consistency(rules)


def test_whole_numbers_can_be_the_conflict():
    check_consistency(linear("2 * x1 = 1"))
    with pytest.raises(InputError, match="conflict"):
        check_consistency(linear("2 * x1 = 1", decimals=0))


def test_values_that_can_never_pass_are_reported():
    edits = {**FAMILY["edits"], "children": {"never": {"age": "16+"}}}
    assert impossible_values(Rules.parse({**FAMILY, "edits": edits})) == {
        "age": ["16+"],
        "marital": ["married", "widowed"],
        "relation": ["spouse"],
    }


def test_rounding_is_no_failure_but_a_cent_in_a_billion_is():
    records = np.array([[0.1, 0.2, 0.3], [1e9, 0.01, 1e9]])
    assert linear("x1 + x2 = x3").edits.passes(records).tolist() == [True, False]


def test_strict_comparisons_move_one_step():
    records = np.array([[1, 1.01, 0], [1, 1, 0]])
    assert linear("x1 < x2", decimals=2).edits.passes(records).tolist() == [True, False]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("x1 * x2 <= 1", "not a linear condition"),
        ("print(1) = x1", "not a linear condition"),
        ("x1 / 0 = 1", "not a linear condition"),
        ("x1 + x2", "not a linear condition"),
        ("x1 != x2", "must be one of"),
        ("x1 < x2", "Use <= or >="),
        ("x11 = 1", 'Did you mean "x1"?'),
        ({"never": {"x1": "a"}}, "not a field with values"),
        ({"nevre": {}}, "edits.e0.nevre"),
    ],
)
def test_a_bad_edit_is_refused_with_its_name_and_cause(edit, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        linear(edit)
    assert "edits.e0" in str(refusal.value)
