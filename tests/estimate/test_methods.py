import memory
import numpy as np
import pytest
from people import errors, households, pairs, run, sample, table, usual

from linkage import InputError

EVERY_PAIR = {"output": {"non_links": True}}


def dependence(result, cls):
    return result.summary["model"]["classes"][cls]["dependence"]


def test_the_default_model_has_latent_classes_and_finds_dependence():
    assert list(usual().summary["model"]["classes"]) == [
        "match",
        "mover",
        "household",
        "residents",
        "namesakes",
        "chance",
    ]
    assert dependence(usual(), "chance")


def test_independent_weights_add_up_by_level():
    result = households(model={"method": "independent"}, **EVERY_PAIR)
    assert list(result.summary["model"]["classes"]) == ["match", "chance"]
    assert dependence(result, "match") == dependence(result, "chance") == {}
    rows = list(pairs(result).values())
    # A surname's weight also depends on whether its Soundex, a blocking key, agrees.
    rows = [row for row in rows if row["level_surname"] in ("exact", None)]
    cells = sorted({(k, v) for row in rows for k, v in row.items() if k[:6] == "level_" and v})
    design = np.array([[row[name] == level for name, level in cells] for row in rows], float)
    weights = np.array([row["match_weight"] for row in rows])
    assert design @ np.linalg.lstsq(design, weights)[0] == pytest.approx(weights, abs=1e-6)
    false, missed, true = errors(result, sample("households", 600).truth)
    assert false + missed < 0.3 * true


def test_declared_interactions_hold_in_both_classes():
    model = {"method": "independent", "interactions": [["city", "postcode"]]}
    result = households(model=model)
    for cls in ("match", "chance"):
        assert dependence(result, cls) in ({"city": ["postcode"]}, {"postcode": ["city"]})


def test_too_many_interactions_on_one_field_are_refused():
    together = [["sex", other] for other in ("given_name", "surname", "birth_date")]
    with pytest.raises(InputError, match='"sex" would depend on more than two fields'):
        households(model={"interactions": together})


@pytest.mark.parametrize("key", ["town", "soundex(name)"])
def test_fixed_m_and_u_are_used_as_given(key):
    fields = {
        "sex": {"type": "category", "m": 0.82, "u": 0.5},
        "name": {"type": "surname", "levels": ["damerau <= 1"], "m": [0.6, 0.3], "u": [1e-7, 0.01]},
    }
    rows = [("F", "SMITH"), ("F", "SMITH"), ("M", "SMYTH"), (None, "SANDEAU")]
    records = table("sex name town", *((*row, "LEEDS") for row in rows))
    found = pairs(run({"a": records}, fields, [[key]], **EVERY_PAIR))
    weights = [found["0", other]["match_weight"] for other in "123"]
    expected = np.log2([0.82 / 0.5 * 0.6 / 1e-7, 0.18 / 0.5 * 30, 0.1 / 0.99])
    assert weights == pytest.approx(expected, abs=0.003)


def three_fields(overlap):
    """Two files in which a field is copied with chance 0.9, and has 20, 30 or 40 values."""
    rng, sizes, count = np.random.default_rng(1), [20, 30, 40], 600
    a, other = rng.integers(sizes, size=(2, count, 3))
    copied = (rng.random((count, 3)) < 0.9) & (np.arange(count) < overlap)[:, None]
    b = np.where(copied, a, other)
    return {name: table("x y z", *rows.astype(str).tolist()) for name, rows in (("a", a), ("b", b))}


def test_the_closed_form_recovers_m_and_u():
    fields, model = dict.fromkeys("xyz", "category"), {"method": "closed_form"}
    result = run(three_fields(600), fields, [["x"], ["y"]], "ab", model=model)
    model = result.trained.model
    m, u = (
        [2 ** model.table(cls, field).logs[0, :16].max() for field in range(3)] for cls in (0, 1)
    )
    assert np.divide(m, u) == pytest.approx([0.9 * 20, 0.9 * 30, 0.9 * 40], rel=0.2)


def test_the_closed_form_refuses_data_that_it_cannot_fit():
    people = sample("households", 600)
    tables = {name: table("x y z", *[("A", "B", "C"), ("A", "D", "E")] * 5) for name in "ab"}
    fields, model = dict.fromkeys("xyz", "category"), {"method": "closed_form"}
    with pytest.raises(InputError, match="does not fit this data"):
        memory.run(
            people.job | {"fields": fields, "model": model, "blocking": {"passes": [["x"]]}}, tables
        )


def test_levels_can_be_overridden():
    levels = ["exact", "census >= 0.9", "bigram >= 0.5", "else"]
    result = households(fields={"surname": {"type": "surname", "levels": levels}})
    assert [level["level"] for level in result.summary["fields"]["surname"]["levels"]] == levels
    assert {"exact", "census >= 0.9"} <= set(result.pairs["level_surname"].to_pylist())
