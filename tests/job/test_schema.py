import pytest

from linkage import InputError, Job
from linkage.job.files import load_job
from linkage.job.layout import Layout

A, B = ({"name": name, "id": "id"} for name in "ab")
FIELDS = {"surname": "surname", "dob": "date"}
TOML = '[[sources]]\nname = "a"\nid = "id"\n{}\n[fields]\nsurname = "surname"\n'


def field(kind="surname", **settings):
    return {"fields": {"x": {"type": kind, **settings}}}


def passes(*keys):
    return {"blocking": {"passes": [[key] for key in keys]}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"blockng": {}}, 'job: There is no setting "blockng". Did you mean "blocking"?'),
        ({"zzz": 1}, "The settings are sources, fields, blocking,"),
        ({"sources": [A, B | {"uniqe": True}]}, 'sources[2]: There is no setting "uniqe". Did'),
        ({"sources": [{"name": "a"}]}, "sources[1].id: Missing."),
        ({"sources": [A | {"id": ""}]}, "sources[1].id: String should have at least 1"),
        ({"sources": A}, "sources: Input should be a valid list."),
        ({"sources": []}, "sources: List should have at least 1 item"),
        ({"sources": [A | {"name": f"s{n}"} for n in range(33)]}, "at most 32 items"),
        ({"sources": [A, A]}, "Each source needs a name of its own."),
        ({"sources": [A | {"unique": True}]}, "The only source is unique"),
        ({"fields": {}}, "There is nothing to compare"),
        ({"deterministic": {"alone": True}}, "There is nothing to compare"),
        ({"fields": ["surname"]}, "fields: Input should be a valid dictionary."),
        ({"fields": {f"f{n}": "text" for n in range(49)}}, "at most 48 items"),
        ({"fields": {"Zip": "postcode", "zip": "postcode"}}, "differ only in case"),
        (field("surnme"), 'fields.x: There is no type "surnme". Did you mean "surname"?'),
        (field("qqq"), "The types are given_name, surname,"),
        (field(columns={"c": "y"}), 'fields.x.columns: There is no source "c".'),
        (field("date", format={"c": "YYYY"}), 'fields.x.format: There is no source "c".'),
        (field(part={"c": "name.surname"}), 'fields.x.part: There is no source "c".'),
        (field("number", decimal=";"), "fields.x.decimal: Input should be '.' or ','."),
        (field(levels=["jarro >= 0.9"]), 'no comparator "jarro". Did you mean "jaro"?'),
        (field(levels=["jaro <= 0.9"]), 'should read "jaro >= NUMBER"'),
        (field(levels=["damerau <= two"]), 'should read "damerau <= NUMBER"'),
        (field(levels=["nickname >= 1"]), 'should read "nickname"'),
        (field(levels=["jaro >= 90"]), "can never hold: jaro runs from 0 to 1."),
        (field(levels=["days <= 3"]), '"days" compares only fields that hold a date.'),
        (field(levels=["initial and nickname and truncation"]), "more than two tests"),
        (field(levels=["initial"] * 21), "at most 20 items"),
        (field(m=0.9), "m needs 7 numbers that sum to less than 1"),
        (field(levels=["initial"], u=[0.6, 0.5]), "u needs 2 numbers that sum to less than 1"),
        (field("category", m=1), "fields.x.m: Input should be less than 1."),
        (field(levels=["initial"], u=[0.1, 2]), "fields.x.u[2]: Input should be less than 1."),
        ({"blocking": {"passes": ["dob"]}}, "blocking.passes[1]: Input should be a valid list."),
        ({"blocking": {"passes": [[]]}}, "blocking.passes[1]: List should have at least 1"),
        (passes(), "blocking.passes: List a pass, or leave it out"),
        ({"blocking": {"max_pairs": 0}}, "blocking.max_pairs: Input should be greater than 0."),
        (passes("sondex(surname)"), 'no key function "sondex". Did you mean "soundex"?'),
        (passes("prefix(surname)"), 'should read like "prefix(surname, 3)"'),
        (passes("prefix(surname, 0)"), 'should read like "prefix(surname, 3)"'),
        (passes("wildcard(surname)"), "should read like \"wildcard(surname, '??*a')\""),
        (passes("year(surname)"), "needs a date, but fields.surname is not one."),
        (
            passes(*(f"c{n}" for n in range(17))),
            "17 passes and keys are given, and the limit is 16",
        ),
        ({"model": {"method": "em"}}, "model.method: Input should be 'classes', 'independent' or"),
        ({"model": {"method": "closed_form"}}, "closed_form needs 3 fields, not 2."),
        ({"model": {"interactions": [["dob", "surnam"]]}}, 'no field "surnam". Did you mean'),
        ({"model": {"interactions": [["dob"]]}}, "at least 2 items"),
        ({"model": {"max_iterations": 0}}, "model.max_iterations: Input should be greater"),
        ({"decision": {"mu": 0.1, "link_weight": 3}}, "link_weight and mu set the same threshold"),
        ({"decision": {"lambda": 0.1, "possible_weight": 3}}, "possible_weight and lambda set"),
        ({"decision": {"lambda": 2}}, "decision.lambda: Input should be less than or equal to 1."),
        ({"decision": {"link_weight": float("nan")}}, "should be a finite number"),
        ({"decision": {"margin": 1}}, "decision.margin: Input should be greater than 1."),
        ({"decision": {"assignment": "best"}}, "should be 'optimal' or 'greedy'"),
        ({"decision": {"clustering": "none"}}, "should be 'evidence' or 'components'"),
        ({"output": {"non_links": "some"}}, "output.non_links: Input should be a valid boolean"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_mistake_gets_one_line_that_names_it(change, message):
    with pytest.raises(InputError) as refusal:
        Job.parse({"sources": [A, B], "fields": FIELDS} | change)
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_bad_toml_names_the_file_and_line():
    with pytest.raises(InputError, match=r"my.toml is not valid TOML.*line 4"):
        Job.parse(TOML.format("unique = yes"), "my.toml")


def test_keys_may_use_columns_that_are_not_fields():
    job = {"sources": [A], "fields": FIELDS} | passes("year(born)", "town", "soundex(surname)")
    columns = Layout.of(Job.parse(job)).columns
    assert {n: f.type for n, f in columns.items()} == FIELDS | {"born": "date", "town": "category"}


def test_a_field_named_like_a_function_is_a_field():
    job = Job.parse({"sources": [A], "fields": {"weight(kg)": "number"}} | passes("weight(kg)"))
    assert list(Layout.of(job).columns) == ["weight(kg)"]


def test_too_many_keys_from_one_field_are_refused():
    keys = passes(*(f"prefix(surname, {n})" for n in range(1, 5)))
    with pytest.raises(InputError, match='4 different keys from "surname"'):
        _ = Layout.of(Job.parse({"sources": [A], "fields": FIELDS} | keys)).comparisons


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ('path = "data/a.csv"', "{}/data/a.csv"),
        ('path = "/data/a.csv"', "/data/a.csv"),
        ('path = "s3a://bucket/a"', "s3a://bucket/a"),
        ('path = "db.people"\nformat = "table"', "db.people"),
    ],
)
def test_paths_are_relative_to_the_job_file(tmp_path, line, path):
    (tmp_path / "job.toml").write_text(TOML.format(line))
    assert load_job(None, str(tmp_path / "job.toml")).sources[0].path == path.format(tmp_path)


def test_a_job_file_needs_paths(tmp_path):
    (tmp_path / "job.toml").write_text(TOML.format(""))
    with pytest.raises(InputError, match='source "a" has no path'):
        load_job(None, str(tmp_path / "job.toml"))
