import tomllib

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from people import sample

from linkage import Job
from linkage.job.schema import Source
from linkage.prepare.glimpse import Glimpse, id_candidates
from linkage.prepare.guess import guess_column
from linkage.prepare.job_text import job_text, quote
from linkage.prepare.propose import propose_fields

PEOPLE = sample("households", 600)
A, B = ({n: t[n].combine_chunks() for n in t.column_names} for t in PEOPLE.sources.values())


def proposed(**sources):
    glimpses = {name: Glimpse("record_id", columns) for name, columns in sources.items()}
    text = job_text([Source(name=n, id="record_id") for n in sources], propose_fields(glimpses))
    return Job.parse(text).fields, text


def joined(*columns, by=" "):
    return pc.binary_join_element_wise(*columns, by)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("FirstName", ["Xiu", "Oluwa"], "given_name"),
        ("Last Name", ["Null", "Ng"], "surname"),
        ("DOB", ["3 May 1980", "NA", "19700102"], "date"),
        ("birth", ["1980", "1971"], "year"),
        ("dob_day", ["3", "28"], "category"),
        ("middle_name", ["A", "J."], "initial"),
        ("middle_name", ["Ann", "Jo"], "given_name"),
        ("email_address", ["a@example.org"], "email"),
        ("email_consent", ["yes", "no"] * 3, "category"),
        ("address", ["Mill Lane", "High St"], "street"),
        ("NHS number", ["943 476 5919"], "identifier"),
        ("house_no", ["1.2E+01", "7E+00"], "house_number"),
        ("birth_weight", ["3400", "2950"], "number"),
        ("x", ["1.2345E+03", "20,25"], "number"),
        ("x", ["31/01/1980", "02/03/1975"], "date"),
        ("x", ["48213377", "90417755"], "identifier"),
        ("x", ["W1T 7AQ", "m9 7jz"], "postcode"),
        ("x", ["(202) 555-0143", "+44 20 7946 0958"], "phone"),
        ("x", ["12 Mill Lane", "3 High St"], "address"),
        ("x", ["Smith, John", "Mary Jones"], "full_name"),
        ("x", ["Acme Ltd", "Bolt & Sons LLC"], "business_name"),
    ],
)
def test_types_come_from_names_and_values(name, values, kind):
    assert guess_column(name, pa.array(values)).type == kind


def test_columns_correspond_by_their_values_when_names_say_nothing():
    names = [name for name in reversed(B) if name != "record_id"]
    fields, _ = proposed(a=A, b={f"v{n}": B[name] for n, name in enumerate(names)})
    assert {name: field.type for name, field in fields.items()} == PEOPLE.job["fields"]
    assert all(names[int(f.columns["b"][1:])] == name for name, f in fields.items())


@pytest.mark.parametrize("order", [1, -1])
def test_free_text_is_split_to_meet_separate_columns(order):
    whole = {
        "Name": joined(B["surname"], B["given_name"], by=", "),
        "Address": joined(B["house_number"], B["street"]),
        "Gender": pc.if_else(pc.equal(B["sex"], "F"), "female", "male"),
    }
    fields, _ = proposed(**dict([("a", A), ("b", whole)][::order]))
    assert {name: (f.columns["b"], f.part["b"]) for name, f in fields.items() if f.part} == {
        "given_name": ("Name", "name.given"),
        "surname": ("Name", "name.surname"),
        "house_number": ("Address", "address.house_number"),
        "street": ("Address", "address.street"),
    }
    assert [field.type for field in fields.values() if not field.part] == ["initial"]


def test_day_numbers_meet_dates_and_stock_blanks_are_declared():
    days = pc.add(
        pc.strptime(B["birth_date"], "%Y-%m-%d", "s", True).cast("date32").cast("int32"), 25569
    )
    surnames = pa.array(["NULL"] * 30 + ["Na"] + B["surname"].to_pylist()[31:])
    fields, _ = proposed(a=A, b={"DOB": days.cast("string"), "surname": surnames})
    assert (fields["birth_date"].type, fields["birth_date"].format) == (
        "date",
        {"b": "spreadsheet"},
    )
    assert fields["surname"].missing == ("Null",)


def test_a_year_of_birth_meets_a_date():
    fields, _ = proposed(a=A, b={"yob": pc.utf8_slice_codeunits(B["birth_date"], 0, 4)})
    assert (fields["birth_date"].type, fields["birth_date"].columns) == ("year", {"b": "yob"})


def test_a_personal_number_that_serves_as_the_id_is_also_a_field():
    glimpse = Glimpse("passport", {"passport": pa.array(["X4821337", "K9041775"])})
    assert [p.type for p in propose_fields({"a": glimpse, "b": glimpse})] == ["identifier"]


def test_misleading_columns_are_left_out_with_a_reason_and_no_value_is_written():
    def more(columns, **extra):
        return columns | {"updated_at": columns["birth_date"], "row": columns["record_id"]} | extra

    fields, text = proposed(a=more(A, pet=pa.array(["cat", "dog"] * 9)), b=more(B))
    assert set(fields) == set(PEOPLE.job["fields"])
    assert all(f"\n# {name} = " in text for name in ("updated_at", "row", "pet"))
    assert not set(text.upper().split()) & set(pc.utf8_upper(A["surname"]).to_pylist())


def test_odd_column_names_stay_names():
    odd = ['sur"name\\ x.y', "last name\n[output]"]
    fields, _ = proposed(a=dict.fromkeys(odd, A["surname"]) | {"\n[x]": pa.nulls(9, pa.string())})
    assert list(fields) == odd


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_quoted_text_reads_back(text):
    assert tomllib.loads(f"x = {quote(text)} # {quote(text)}") == {"x": text}


def test_a_record_number_is_preferred_to_a_personal_one_and_a_name_is_no_id():
    columns = {
        "name": ["Ann", "Bo"],
        "ssn": ["078051120", "219099999"],
        "household_id": ["1", "1"],
        "gappy_id": ["1", None],
        "CustomerID": ["x", "y"],
    }
    assert id_candidates({n: pa.array(v) for n, v in columns.items()}) == ["CustomerID", "ssn"]
