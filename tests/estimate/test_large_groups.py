import random

import memory
import numpy as np
import pyarrow as pa
import pytest
from people import STRANGER, clusters, errors, ordered, sample, stranger

from linkage.estimate.stored import Trained
from linkage.sample.noise import miswrite
from linkage.sample.people import PASSES, PERSON, PLACE
from linkage.sample.population import Region, households, take
from linkage.sample.tables import tabulate
from linkage.sample.words import common_names


@pytest.mark.parametrize("seed", [1, 3])
def test_relatives_with_many_records_each_are_neither_split_nor_merged(seed):
    rng = np.random.default_rng(seed)
    people = households(rng, 16, common_names(rng), Region(rng, 16))
    records = take(people, np.repeat(np.arange(16), rng.integers(10, 120, 16)))
    miswrite(rng, records, blank_rate=0.1)
    made = tabulate(rng, [records], PERSON | PLACE, PASSES)
    false, missed, true = errors(memory.run(made.job, made.sources), made.truth)
    assert false < 0.01 * true
    assert missed < 0.05 * true


def with_copies(records, count):
    """One person's records, some with a value missing, and half of them from another address."""
    rng, moved = (
        random.Random(1),
        {"street": "Umber Wynd", "house_number": "3", "postcode": "99004"},
    )
    copies = [
        stranger(f"x{n}", **(moved if n % 2 else {}) | {rng.choice(list(STRANGER)): None})
        for n in range(count)
    ]
    return {"a": pa.concat_tables([records, pa.Table.from_pylist(copies, records.schema)])}


@pytest.fixture(scope="module")
def people():
    """Two sources' records as one file, in which nobody has more than two."""
    two = sample("households", 3000)
    truth = two.truth.set_column(0, "source", pa.array(["a"] * len(two.truth)))
    job = two.job | {"sources": [{"name": "a", "id": "record_id"}]}
    return job, pa.concat_tables(two.sources.values()), truth


@pytest.mark.parametrize("count", [60, 300])
def test_one_entity_with_many_records_costs_the_others_few_links(people, count):
    job, records, truth = people
    alone, result = memory.run(job, {"a": records}), memory.run(job, with_copies(records, count))
    assert "large-group match" not in alone.summary["model"]["classes"]
    assert "large-group match" in result.summary["model"]["classes"]

    copies = [{"source": "a", "record_id": f"x{n}", "entity_id": "x"} for n in range(count)]
    all_truth = pa.concat_tables([truth, pa.Table.from_pylist(copies, truth.schema)])
    assert max(map(len, clusters(result.clusters))) == count
    assert sum(errors(result, all_truth)[:2]) < sum(errors(alone, truth)[:2]) + 20


def test_a_model_with_large_groups_is_saved_whole_and_prunes_without_loss(people):
    job, records, _ = people
    tables = with_copies(records, 100)
    result = memory.run(job, tables)
    saved = Trained.from_json(result.trained.to_json())
    unpruned = memory.run(job | {"output": {"non_links": True}}, tables, model=saved)
    shown = [row for row in ordered(unpruned.pairs) if row["decision"] != "non_link"]
    assert shown == ordered(result.pairs)


@pytest.mark.parametrize("fields", ["surname", "given_name surname sex city"])
def test_namesakes_are_not_taken_for_a_large_group(people, fields):
    job, records, _ = people
    few = {name: job["fields"][name] for name in fields.split()}
    result = memory.run(
        job | {"fields": few, "blocking": {"passes": [["surname"]]}}, {"a": records}
    )
    assert "large-group match" not in result.summary["model"]["classes"]
