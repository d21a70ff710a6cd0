from people import settings_for

from linkage import Job
from linkage.job.layout import Layout
from linkage.review.cards import Cards
from linkage.review.queue import Question


def test_parts_are_shown_and_only_what_survives_cleaning_is_a_difference():
    fields = {
        name: {"type": kind, "columns": {"b": "name"}, "part": {"b": f"name.{name}"}}
        for name, kind in (("given", "given_name"), ("surname", "surname"))
    }
    job = Job.parse(settings_for("ab", fields | {"born": "date"}, [["born"]]))
    written = {
        "a": {"1": ["Jon", "O'Neil", "03/04/1980"]},
        "b": {"2": ["ONEIL, John", "ONEIL, John", "3 April 1980"]},
    }
    cards = Cards.of(Layout.of(job), written, {"a": {"born": True}})
    rows = cards.card(Question(("a", "1"), ("b", "2")))["rows"]
    assert [(row["field"], row["verdict"]) for row in rows] == [
        ("given", "differs"),
        ("surname", "same"),
        ("born", "same"),
        ("name (whole)", "missing"),
    ]
    assert cards.values["b", "2"] == ["JOHN", "ONEIL", "3 April 1980", "ONEIL, John"]
    assert [marked for row in rows for side in row["sides"] for text, marked in side].count(
        True
    ) == 1
