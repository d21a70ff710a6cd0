import random
from functools import cache

import memory
import pytest
from kernel import mistype
from people import pairs, sample, with_column

from linkage import pipeline
from linkage.job.field_types import FIELD_TYPES

LETTERS, DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
WORDS = "NORTH STAR MILL BAKERY GRANGE HOLLOW A B RIVERSIDE TRADING WORKS OLD".split()


def _code(rng, alphabet, length):
    return "".join(rng.choices(alphabet, k=length))


def _phrase(rng):
    return " ".join([*rng.sample(WORDS, 2), _code(rng, LETTERS, 6)])


MAKERS = {
    **dict.fromkeys(["full_name", "business_name", "address", "text"], _phrase),
    "initial": lambda rng: rng.choice(LETTERS),
    "year": lambda rng: str(rng.randrange(1930, 2010)),
    "number": lambda rng: str(rng.randrange(300)),
    "identifier": lambda rng: _code(rng, DIGITS, 8),
    "phone": lambda rng: "2025" + _code(rng, DIGITS, 6),
    "email": lambda rng: _code(rng, LETTERS, 5) + "@example.org",
    "coordinates": lambda rng: f"{rng.uniform(51, 52):.4f} {rng.uniform(0, 1):.4f}",
}


@cache
def widened(scenario, kinds):
    """A sample with a noisy column of each further type."""
    people, rng, tables = sample(scenario, 400), random.Random(1), {}
    entities = dict(zip(*people.truth.select([1, 2]).to_pydict().values(), strict=True))
    for name, records in people.sources.items():
        for kind in kinds:
            true = (random.Random(kind + entities[id_]) for id_ in records["record_id"].to_pylist())
            alphabet = LETTERS if MAKERS[kind] is _phrase else DIGITS
            values = [mistype(rng, MAKERS[kind](t), alphabet, rng.random() < 0.2) for t in true]
            records = with_column(records, kind, [v if rng.random() > 0.2 else "" for v in values])
        tables[name] = records
    fields = people.job["fields"] | {kind: kind for kind in kinds}
    passes = [["soundex(surname)"], ["sex"], ["prefix(given_name, 1)"]]
    return people.job | {"fields": fields, "blocking": {"passes": passes}}, tables


def test_the_samples_cover_every_type():
    assert {*MAKERS, *sample("households", 400).job["fields"].values()} == set(FIELD_TYPES)


@pytest.mark.parametrize(
    ("scenario", "kinds", "more"),
    [
        ("households", (), {"decision": {"possible_weight": -4}}),
        ("households", (), {"model": {"interactions": [["city", "street", "postcode"]]}}),
        ("households", tuple(MAKERS)[:5], {}),
        ("groups", tuple(MAKERS)[5:], {}),
        ("twins", (), {"model": {"method": "independent"}}),
    ],
)
def test_bounds_drop_no_pair_that_reaches_the_floor(monkeypatch, scenario, kinds, more):
    settings, tables = widened(scenario, kinds)
    fitted, estimate = [], pipeline.estimate

    def estimate_once(*arguments):
        fitted.extend([] if fitted else [estimate(*arguments)])
        return fitted[0]

    monkeypatch.setattr(pipeline, "estimate", estimate_once)
    bounded, full = (
        memory.run(settings | more | {"output": {"non_links": every}}, tables)
        for every in (False, True)
    )
    [floor], work = full.trained.floors, bounded.summary["kernel"]
    assert len(full.pairs) == bounded.summary["candidate_pairs"] > work["pairs_compared_in_full"]
    assert work["pairs_kept"] == (full.pairs["match_weight"].to_numpy() >= floor).sum() > 100
    assert pairs(bounded) == pairs(full, "link") | pairs(full, "possible")
