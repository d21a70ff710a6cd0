import memory
import pytest
from people import errors, sample

from linkage import InputError

STRICT = [["birth_date", "surname"], ["postcode", "given_name"]]
RESIDUAL = [["birth_date"], ["any(given_name, surname)", "sex"], ["words(street)"]]


def run(people, residual, **layout):
    settings = {
        "blocking": {"passes": STRICT, "residual": residual},
        "decision": {"link_weight": 12},
        "output": {"non_links": True},
    }
    return memory.run(people.job | settings, people.sources, **layout)


def ends(row):
    return (row["source_l"], row["record_id_l"]), (row["source_r"], row["record_id_r"])


@pytest.mark.parametrize("scenario", ["households", "groups"])
def test_each_round_compares_the_new_pairs_of_the_records_still_unlinked(scenario):
    people = sample(scenario, 600)
    result = run(people, RESIDUAL[:2], partitions=2)
    rows = {ends(row): row for row in result.pairs.to_pylist()}
    assert len(rows) == len(result.pairs) == result.summary["candidate_pairs"]

    seen = {pair for pair, row in rows.items() if not row["passes"][0].startswith("residual")}
    for key in RESIDUAL[:2]:
        blocking = {"blocking": {"passes": [key]}, "output": {"non_links": True}}
        unrestricted = memory.run(people.job | blocking, people.sources).pairs.to_pylist()
        linked = {end for pair in seen if rows[pair]["match_weight"] >= 12 for end in pair}
        expected = {pair for pair in map(ends, unrestricted) if not linked & set(pair)} - seen
        name = "residual: " + " + ".join(key)
        assert {pair for pair, row in rows.items() if row["passes"] == [name]} == expected
        assert 0 < len(expected) < len(unrestricted)
        seen |= expected
    assert seen == set(rows)


def test_residual_passes_recover_matches_and_leave_the_model_alone():
    people = sample("households", 600)
    without, result = run(people, []), run(people, RESIDUAL)
    assert result.summary["model"] == without.summary["model"]
    assert errors(result, people.truth)[1] < errors(without, people.truth)[1] / 2
    lost, lost_without = (r.summary["estimated_lost_to_blocking"] for r in (result, without))
    assert lost < lost_without / 2
    assert all(own["pairs"] > 0 for own in result.summary["passes"])


def test_a_residual_pass_may_be_left_no_records():
    people = sample("households", 600)
    twice = {name: people.sources["a"].drop_null() for name in "ab"}
    keys = {"deterministic": {"keys": [STRICT[0]]}}
    blocking = {"blocking": {"passes": STRICT, "residual": RESIDUAL}}
    summary = memory.run(people.job | keys | blocking, twice).summary
    assert summary["links"] > 200
    assert [own["pairs"] for own in summary["passes"][2:]] == [0, 0, 0]


def test_a_residual_pass_counts_towards_the_limit_on_pairs():
    people = sample("households", 600)
    blocking = {"passes": STRICT, "residual": [["sex"]], "max_pairs": 1000}
    with pytest.raises(InputError, match='The pass "residual: sex" makes'):
        memory.run(people.job | {"blocking": blocking}, people.sources)
