"""Reading and cleaning, as a whole run sees them."""

import random

import memory
import pytest
from people import clusters, households, links, pairs, run, sample, stranger, table, usual

from linkage import InputError

EVERY_PAIR = {"output": {"non_links": True}}


def test_blanks_are_missing():
    blanks = ["", "  ", None, "-"] * 2
    rows = [(blank, "LEEDS") for blank in blanks] + [("SMITH", "YORK"), ("JONES", "YORK")]
    fields, passes = {"surname": "surname"}, [["surname"], ["soundex(surname)"], ["town"]]
    result = run({"a": table("surname town", *rows)}, fields, passes, **EVERY_PAIR)
    blank = [row for ids, row in pairs(result).items() if ids != ("8", "9")]
    assert [row["level_surname"] for row in blank] == [None] * 28
    assert [row["match_weight"] for row in blank] == pytest.approx([0] * 28)
    assert [p["pairs"] for p in result.summary["passes"]] == [0, 0, 29]
    assert len(result.trained.model.fields.values[0].hashes) == 0
    assert links(result) == set()


@pytest.mark.parametrize("declared", [True, False])
def test_placeholder_dates_are_not_evidence(declared):
    people, rng = sample("no-overlap", 2000), random.Random(1)
    rows = people.sources["a"].select(["given_name", "surname", "birth_date"]).to_pylist()
    rows = [list(row.values()) for row in rows]
    for row in rows[:200]:
        row[2] = "1900-01-01"
    rows[0][:2] = rows[1][:2] = "John", "Smith"
    rows += rng.sample(rows[200:], 100)
    born = {"type": "date", "missing": ["1900-01-01"] if declared else []}
    fields = {"given": "given_name", "surname": "surname", "born": born}
    tables = {"a": table("given surname born", *rows)}
    result = run(tables, fields, [["born"], ["surname"]], **EVERY_PAIR)
    smiths, warnings = pairs(result)["0", "1"], " ".join(result.summary["warnings"])
    if declared:
        assert smiths["level_born"] is None
        assert smiths["passes"] == ["surname"]
    else:
        assert 'One value of "born" is in 200 records' in warnings
        assert "1900" not in warnings
        copies = sorted(row["match_weight"] for row in pairs(result, "link").values())
        assert smiths["match_weight"] < copies[len(copies) // 2] - 8
    assert sum(int(a) < 200 and int(b) < 200 for a, b in links(result) - {("0", "1")}) <= 2


def test_a_date_format_reaches_every_level():
    dates = ["19800131", "19800202", "19800230", "00000000"]
    fields = {"born": {"type": "date", "format": "YYYYMMDD", "levels": ["days <= 1", "days <= 2"]}}
    records = table("born town", *((date, "LEEDS") for date in dates))
    result = run({"a": records}, fields, [["town"]], **EVERY_PAIR)
    levels = {ids: row["level_born"] for ids, row in pairs(result).items()}
    assert levels["0", "1"] == "days <= 2"
    assert levels["0", "2"] == levels["1", "2"] == "else"  # 30 February is no day
    assert levels["0", "3"] is None
    assert result.summary["fields"]["born"]["discarded_values"] == 1


def test_only_unreadable_values_are_warned_of():
    dates = ["1980-01-31", "1 Jan 1900", "1900-01-01", "Unknown", "N/A", "soon"]
    fields = {"born": {"type": "date", "missing": ["1900-01-01"]}}
    result = run({"a": table("born", *([date] for date in dates))}, fields, [["born"]])
    assert any(text.startswith('1 of the values of "born"') for text in result.summary["warnings"])


def test_a_format_that_fits_no_value_is_refused():
    fields = {"born": {"type": "date", "format": "DD/MM/YYYY", "missing": ["01/01/1900"]}}
    with pytest.raises(InputError, match='"born": none of the 2 values can be read as DD/MM/YYYY'):
        run({"a": table("born", ["19800131"], ["19800202"])}, fields, [["born"]])


def test_each_source_has_its_own_columns_formats_and_day_order():
    tables = {
        "a": table("born name", ("03/04/1980", "Ada Okafor"), ("25/04/1990", "Bo Li")),
        "b": table("dob surname", ("04/03/1980", "Okafor"), ("04/26/1990", "Wu")),
        "c": table("born surname", ("03041980", "OKAFOR")),
    }
    fields = {
        "born": {"type": "date", "columns": {"b": "dob"}, "format": {"c": "DDMMYYYY"}},
        "surname": {"type": "surname", "columns": {"a": "name"}, "part": {"a": "name.surname"}},
    }
    result = run(tables, fields, [], deterministic={"keys": [["born", "surname"]], "alone": True})
    assert clusters(result.clusters) == [["0", "0", "0"], ["1"], ["1"]]
    assert result.trained.day_first == {"a": {"born": True}, "b": {"born": False}, "c": {}}


def test_words_and_the_decimal_sign_reach_the_cleaner():
    fields = {
        "sex": {"type": "category", "words": {"female": "F"}},
        "height": {"type": "number", "decimal": ","},
    }
    records = table("sex height", ("Female", "1,700"), ("F", "1,7"), ("F", "1.700"))
    keys = {"keys": [["sex", "height"]], "alone": True}
    assert links(run({"a": records}, fields, [], deterministic=keys)) == {("0", "1")}


def test_fields_may_bear_the_names_of_output_columns():
    people = sample("households", 600)
    odd = ["first name", "source", "group", "cluster_id", "0", "passes", "a`b", "addr.zip"]
    tables = {n: t.rename_columns(["record_id", *odd]) for n, t in people.sources.items()}
    fields = dict(zip(odd, people.job["fields"].values(), strict=True))
    passes = [["group"], ["first name", "source"], ["addr.zip", "soundex(source)"]]
    passes += [["addr.zip", "first name"], ["addr.zip", "0"]]
    result = memory.run(people.job | {"fields": fields, "blocking": {"passes": passes}}, tables)
    assert links(result) == links(usual())
    assert result.pairs.column_names[8:] == [f"level_{name}" for name in odd]


@pytest.mark.parametrize(
    ("ids", "complaint"),
    [
        (["7", "8", "7"], 'the id "record_id" is repeated, for example "7"'),
        (["7", " 7 "], "is repeated"),
        (["7", None, " ", "7"], 'the id "record_id" is empty in 2 of the records'),
    ],
)
def test_bad_ids_are_refused(ids, complaint):
    tables = {"a": table("record_id name", *((id_, "SMITH") for id_ in ids))}
    settings = {"sources": [{"name": "a", "id": "record_id"}], "fields": {"name": "surname"}}
    with pytest.raises(InputError, match=complaint):
        memory.run(settings | {"blocking": {"passes": [["name"]]}}, tables, partitions=2)


def test_sources_may_use_the_same_id_for_different_people():
    unrelated = {"record_id": "1", "surname": "Ybarrondo", "birth_date": "1999-09-19"}
    result = households([stranger("1")], [unrelated])
    assert clusters(result.clusters).count(["1"]) == 2
