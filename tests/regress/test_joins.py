from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.regress.estimates import estimate
from linkage.regress.regression import join_up, sweep
from linkage.spark.post import Post
from tests.memory import MemoryPost
from udfs.regress import joins


@pytest.fixture(autouse=True)
def in_memory(monkeypatch):
    monkeypatch.setattr(Post, "join", MemoryPost.join)


def candidate_rows(tables, buckets=3, candidates=3):
    posts = [
        MemoryPost.of([pa.table(table.to_dict("list"))], partial(joins.send, kind, buckets))
        for kind, table in zip(["pairs", "responses", "predictors"], tables, strict=True)
    ]
    return join_up(*posts, buckets, candidates)


def fit(tables, **options):
    return estimate(partial(sweep, candidate_rows(tables, **options)), ["x"], np.zeros(2))


@pytest.fixture
def tables():
    rng = np.random.default_rng(1)
    keys = rng.integers(-(2**63), 2**63, 40)
    pairs = pd.DataFrame(rng.choice(keys, (150, 2)), columns=["y", "x"]).drop_duplicates()
    pairs["probability"] = rng.choice([0.1, 0.5, 0.9], len(pairs))
    pairs["is_link"] = rng.random(len(pairs)) < 0.3
    responses = pd.DataFrame({"y": keys[5:], "response": rng.normal(size=35)})
    return [pairs, responses, pd.DataFrame({"x": keys[:35], "predictor_0": rng.normal(size=35)})]


@pytest.mark.parametrize("buckets", [1, 3, 50])
def test_candidates_and_rivals_are_those_of_a_plain_join(tables, buckets):
    pairs = tables[0].merge(tables[1]).merge(tables[2])
    pairs = pairs.sort_values(["is_link", "probability", "y", "x"], ascending=[0, 0, 1, 1])
    expected = []
    for y, own in pairs.groupby("y"):
        for rank, pair in enumerate(own.head(3 * own.is_link.any()).itertuples(), 1):
            rivals = pairs.loc[(pairs.x == pair.x) & (pairs.y != y), ["probability", "response"]]
            rival = rivals.iloc[0] if len(rivals) else (0, 0)
            expected.append(
                (rank, False, 0, pair.probability, pair.response, *rival, pair.predictor_0)
            )
    found = candidate_rows(tables, buckets).collect()["candidates"].to_pandas()
    assert sorted(found.itertuples(index=False, name=None)) == sorted(expected)
    assert (found.response.diff().ne(0) == (found["rank"] == 1)).all()


@pytest.mark.parametrize("doubled", range(3))
def test_a_repeated_pair_or_record_is_refused(tables, doubled):
    tables[doubled] = pd.concat([tables[doubled]] * 2)
    with pytest.raises(InputError, match="occurs twice"):
        fit(tables)


def test_ids_that_no_pair_names_are_refused(tables):
    tables[2]["x"] = range(35)
    with pytest.raises(InputError, match="0 links"):
        fit(tables)


def test_probability_that_no_candidate_holds_goes_to_the_files_mean(tables):
    links = tables[0].merge(tables[1]).merge(tables[2]).query("is_link")
    links = links.sort_values(["probability", "x"], ascending=[0, 1]).drop_duplicates("y")
    expected = np.polyfit(links.probability * links.predictor_0, links.response, 1)[::-1]
    assert fit(tables, candidates=1).lahiri_larsen.coefficients == pytest.approx(expected)
