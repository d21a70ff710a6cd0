"""The model must not depend on which kind of pass happened to show it a pair."""

from dataclasses import replace

import memory
import numpy as np
import pytest
from people import errors, sample, settings_for, table

from linkage import InputError, Job
from linkage.block import routes

SIZE = 1500


def run(passes):
    people = sample("households", SIZE)
    return memory.run(people.job | {"blocking": {"passes": passes}}, people.sources)


def test_an_untrained_pass_finds_more_and_leaves_the_model_alone():
    truth, strict = sample("households", SIZE).truth, [["birth_date"], ["given_name", "surname"]]
    without, result = run(strict), run([*strict, ["~prefix(surname, 1)", "year(birth_date)"]])
    assert result.summary["model"] == without.summary["model"]
    gained = errors(without, truth)[1] - errors(result, truth)[1]
    lost, lost_without = (r.summary["estimated_lost_to_blocking"] for r in (result, without))
    assert gained > 5 and lost_without - lost == pytest.approx(gained, abs=4)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"blocking": {"passes": [["~name"]]}}, 'needs a pass with no "~"'),
        ({"deterministic": {"keys": [["~name"]]}}, "Only a blocking pass can be marked"),
        ({"blocking": {"residual": [[f"c{n}"] for n in range(16)]}}, "no room for a pass"),
    ],
)
def test_some_pass_must_be_trained(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        Job.parse(settings_for({"a": None}, {"name": "surname"}, None) | settings)


@pytest.mark.parametrize(
    "passes",
    [
        [["any(given_name, surname)", "sex"], ["birth_date"]],
        [["unordered(given_name, surname)"], ["postcode", "birth_date"]],
        [["words(street, 16)"], ["given_name", "birth_date"]],
    ],
)
def test_matches_and_the_loss_to_blocking_are_estimated_without_bias(passes):
    result = run(passes)
    _, missed, true = errors(result, sample("households", SIZE).truth)
    assert result.trained.model.matches.sum() == pytest.approx(true, rel=0.05)
    assert result.summary["estimated_missed_links"] == pytest.approx(missed, rel=0.3, abs=5)


def test_a_large_source_sends_to_the_sample_only_records_that_meet_someone(monkeypatch):
    names = [[f"NAME{chr(65 + n % 26)}{chr(65 + n // 26)}"] for n in range(400)]
    tables = {"a": table("name", *names[:20]), "b": table("name", *names)}
    settings = settings_for(tables, {"name": "surname"}, [["name"]], "ab")
    plan, seated = routes.plan_sample, []

    def watched(layout, shards, counts):
        planned = plan(layout, shards, counts)
        only_passes = replace(planned, random_rates=np.zeros(2))
        seated.append(len(shards.post.map(only_passes).collect()["seated"]))
        return planned

    monkeypatch.setattr("linkage.compare.sample.plan_sample", watched)
    model = memory.run(settings, tables).trained.to_json()
    monkeypatch.setattr(routes, "LOPSIDED", 1000)
    assert memory.run(settings, tables).trained.to_json() == model
    assert seated == [40, 420]
