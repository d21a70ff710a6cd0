import random
from itertools import combinations

import jellyfish
import memory
import numpy as np
import pytest
from people import run, settings_for, table

from linkage import InputError, pipeline
from linkage.block import routes
from linkage.estimate.methods import Estimate, silent_model
from udfs.block.scopes import Scopes
from udfs.compare import screen

FIELDS = {"name": "surname", "born": "date"}
KEYS = {
    "name": lambda name, born, town: name,
    "town": lambda name, born, town: town,
    "soundex(name)": lambda name, born, town: name and jellyfish.soundex(name),
    "nysiis(name)": lambda name, born, town: name and jellyfish.nysiis(name),
    "metaphone(town)": lambda name, born, town: town and jellyfish.metaphone(town),
    "prefix(name, 2)": lambda name, born, town: name and name[:2],
    "suffix(town, 3)": lambda name, born, town: town and town[-3:],
    "year(born)": lambda name, born, town: born and born[:4],
    "month(born)": lambda name, born, town: born and born[5:7],
    "day(born)": lambda name, born, town: born and born[8:],
}
PASSES = [
    ["name", "town"],
    ["soundex(name)", "year(born)"],
    ["prefix(name, 2)", "suffix(town, 3)", "day(born)"],
    ["nysiis(name)"],
    ["metaphone(town)", "month(born)"],
]
EVERY_PAIR = {"output": {"non_links": True}}


@pytest.fixture(autouse=True)
def without_a_model(monkeypatch):
    def estimate(job, evidence, fields, *_):
        model = silent_model(fields, evidence.pairs)
        return Estimate(model, None, 0 * evidence.pairs, 0 * evidence.patterns.counts)

    monkeypatch.setattr("linkage.pipeline.estimate", estimate)


def random_rows(rng, count):
    names = ["SMITH", "SMITH", "SMITH", "SMYTH", "SMALL", "JONES", "JONAS", "X", "", None]
    towns = ["BOLTON", "BOULTON", "LUTON", "LEEDS", None]
    dates = [f"198{y}-0{m}-2{d}" for y, m, d in np.ndindex(3, 3, 3) if m] + [None] * 4
    return [tuple(map(rng.choice, (names, dates, towns))) for _ in range(count)]


def brute_force(rows, unique, passes):
    """Each pair that some pass finds, and the passes that do."""
    keyed = [
        ((source, str(number)), [[KEYS[part](*row) for part in key] for key in passes])
        for source, own in rows.items()
        for number, row in enumerate(own)
    ]
    found = {}
    for (a, keys_a), (b, keys_b) in combinations(sorted(keyed), 2):
        shared = zip(passes, keys_a, keys_b, strict=True)
        names = [" + ".join(key) for key, x, y in shared if x == y and all(x)]
        if names and not (a[0] == b[0] and a[0] in unique):
            found[*a, *b] = names
    return found


def assert_as_brute_force(rows, unique, passes, **layout):
    tables = {name: table("name born town", *own) for name, own in rows.items()}
    settings = settings_for(tables, FIELDS, passes, unique, **EVERY_PAIR)
    result, expected = memory.run(settings, tables, **layout), brute_force(rows, unique, passes)
    ends = zip(*result.pairs.select([0, 1, 2, 3]).to_pydict().values(), strict=True)
    assert dict(zip(ends, result.pairs["passes"].to_pylist(), strict=True)) == expected
    assert len(result.pairs) == result.summary["candidate_pairs"] == len(expected) > 0
    for predicted in result.summary["passes"]:
        assert predicted["pairs"] == sum(predicted["key"] in names for names in expected.values())
    return result


@pytest.mark.parametrize("tiled", [False, True], ids=["whole", "tiled"])
@pytest.mark.parametrize(
    ("sources", "unique"),
    [("a", ""), ("ab", "ab"), ("ab", "b"), ("ab", ""), ("abc", "abc"), ("abc", "a")],
)
def test_pairs_are_those_of_a_brute_force_join(monkeypatch, sources, unique, tiled):
    if tiled:
        monkeypatch.setattr("linkage.block.counts.SMALL_BLOCK", 4)
        monkeypatch.setattr(routes, "SMALLEST_TILE", 20)
        monkeypatch.setattr(routes, "PAIRS_A_BUCKET", 300)
    rng = random.Random(sources + unique)
    rows = {name: random_rows(rng, 130 // len(sources)) for name in sources}
    result = assert_as_brute_force(rows, unique, PASSES, partitions=3)
    assert (result.summary["kernel"]["tasks"] > 2) == tiled


def test_a_block_longer_than_a_strip_and_a_batch():
    records = 800
    assert records > screen.STRIP and records * (records - 1) / 2 > screen.BATCH + screen.STRIP
    tables = {"a": table("name born", *[("SMITH", None)] * records)}
    result = run(tables, FIELDS, [["name"]], **EVERY_PAIR)
    left, right = (result.pairs[f"record_id_{end}"].cast("int64").to_numpy() for end in "lr")
    met = np.zeros((records, records), int)
    np.add.at(met, (left, right), 1)
    assert (met + met.T == 1 - np.eye(records)).all()


def test_overlapping_passes_and_a_null_key_give_each_pair_once():
    rows = [("SMITH", "1980-01-21", "LEEDS")] * 2 + [(None, "1980-01-21", "LEEDS")]
    result = assert_as_brute_force({"a": rows}, "", [["name"], ["year(born)"], ["name", "town"]])
    assert len(result.pairs) == 3


def test_pair_counts_of_three_files_and_of_large_ones():
    rows = {name: [("SMITH", None, None)] * n for name, n in zip("abc", (2, 3, 4), strict=True)}
    assert len(assert_as_brute_force(rows, "abc", [["name"]]).pairs) == 26
    assert Scopes((True, True)).pairs(np.int32([50_000, 50_000])).tolist() == [2_500_000_000]


def test_a_runaway_pass_is_counted_and_refused_before_any_pair_is_compared(monkeypatch):
    monkeypatch.setattr("linkage.pipeline.count_patterns", None)
    crowd = table("name born", *[("SMITH", None)] * 50_000)
    with pytest.raises(InputError) as refusal:
        run({"a": crowd, "b": crowd}, FIELDS, [["born"], ["name"]], unique="ab")
    assert 'pass "name" makes 2,500,000,000' in str(refusal.value)
    assert "100,000 records" in str(refusal.value)
    assert "SMITH" not in str(refusal.value)


def test_the_budget_can_be_set():
    tables = {"a": table("name born", *[("SMITH", None)] * 10)}
    allowed = run(tables, FIELDS, None, blocking={"passes": [["name"]], "max_pairs": 45})
    assert allowed.summary["candidate_pairs"] == 45
    with pytest.raises(InputError, match="45 pairs, and the budget is 44"):
        run(tables, FIELDS, None, blocking={"passes": [["name"]], "max_pairs": 44})


def test_a_dominant_block_is_shared_evenly_between_tasks(monkeypatch):
    score, tasks = pipeline.score, []

    def watched(*arguments, **options):
        tasks.extend((scores := score(*arguments, **options)).tasks)
        return scores

    monkeypatch.setattr(pipeline, "score", watched)
    monkeypatch.setattr(routes, "PAIRS_A_BUCKET", 4_000_000)
    run({"a": table("name born", *[("SMITH", None)] * 8000)}, FIELDS, [["name"]])
    loads = [task["candidates"] for task in tasks]
    assert sum(loads) == 8000 * 7999 // 2
    assert len(loads) == 8
    assert max(loads) < 1.3 * np.mean(loads)
