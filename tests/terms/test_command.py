import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linkage.cli import main

NOTES = ["Took IBUPROFEN, then ibuprofin.", None, "", "folic acid; asprin for aspiring actors"]


@pytest.fixture
def find(spark, tmp_path):
    notes = pa.table({"id": [1, 2, 3, 4], "note.`text": NOTES})
    pq.write_table(notes, tmp_path / "notes.parquet")
    (tmp_path / "terms.csv").write_text("name\nIbuprofen\nfolic acid\naspirin\nwarfarin\n")
    (tmp_path / "ordinary.txt").write_text("aspiring\n")

    def run(*more):
        words = ["terms", "find", tmp_path / "notes.parquet", "--text", "note.`text"]
        words += ["--dictionary", tmp_path / "terms.csv", "--ordinary", tmp_path / "ordinary.txt"]
        return main([str(word) for word in (*words, "--output", tmp_path / "out", *more)])

    return run


def rows(path, *columns):
    return sorted(
        tuple(row.values()) for row in pq.read_table(path, columns=list(columns)).to_pylist()
    )


def test_finds_mentions_and_reuses_their_variants(find, tmp_path, capsys):
    assert find() == 0
    assert "4 mentions (2 misspelt, 0 ambiguous)" in capsys.readouterr().out
    out = tmp_path / "out"
    assert rows(out / "mentions", "document_id", "start", "end", "text", "term") == [
        (1, 5, 14, "IBUPROFEN", "Ibuprofen"),
        (1, 21, 30, "ibuprofin", "Ibuprofen"),
        (4, 0, 10, "folic acid", "folic acid"),
        (4, 12, 18, "asprin", "aspirin"),
    ]
    assert rows(out / "counts", "term", "mentions", "documents", "misspelt") == [
        ("Ibuprofen", 2, 1, 1),
        ("aspirin", 1, 1, 1),
        ("folic acid", 1, 1, 0),
    ]
    assert rows(out / "variants", "variant", "word", "occurrences") == [
        ("asprin", "aspirin", 1),
        ("ibuprofin", "ibuprofen", 1),
    ]

    pq.write_table(pa.table({"id": ["a"], "note.`text": ["asprine"]}), tmp_path / "notes.parquet")
    assert find("--variants", out / "variants") == 0
    assert rows(out / "mentions", "document_id", "term") == [("a", "aspirin")]


def test_notes_without_words_give_empty_tables(find, tmp_path):
    pq.write_table(pa.table({"id": [1, 2], "note.`text": ["", None]}), tmp_path / "notes.parquet")
    assert find() == 0
    assert rows(tmp_path / "out/mentions", "term") == rows(tmp_path / "out/counts", "term") == []


@pytest.mark.parametrize(
    ("terms", "options", "cause"),
    [
        ("", [], "terms.txt: the dictionary is empty"),
        ("\n - \n", [], "terms.txt: the dictionary is empty"),
        ("word " * 61, [], "limit of 60 words"),
        ("aspirin", ["--text", "body"], 'no column "body"'),
        ("aspirin", ["--text", "id"], '"id" holds bigint, not text'),
        ("aspirin", ["--string", "83"], "from 0 to 1"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(find, tmp_path, capsys, terms, options, cause):
    (tmp_path / "terms.txt").write_text(terms)
    assert find("--dictionary", tmp_path / "terms.txt", *options) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("content", ["", "name\n"])
def test_an_empty_table_of_terms_exits_2(find, tmp_path, capsys, content):
    (tmp_path / "terms.csv").write_text(content)
    assert find() == 2
    assert re.search("terms.csv.* is empty", capsys.readouterr().err)


def test_tune_reports_held_out_accuracy_and_refuses_other_labels(spark, tmp_path, capsys):
    path = tmp_path / "pairs.csv"
    lines = [f"{t},{t[:-1]},1\n{t},banana,0\n" for t in ("aspirin", "warfarin", "insulin")]
    path.write_text("term,word,match\n" + "".join(lines))
    assert main(["terms", "tune", str(path)]) == 0
    printed = capsys.readouterr().out
    assert printed.splitlines()[1].split()[-3:] == ["1.000"] * 3
    assert "--edit-share" in printed

    path.write_text("term,word,match\naspirin,asprin,maybe\n")
    assert main(["terms", "tune", str(path)]) == 2
    assert 'column "match" must hold only' in capsys.readouterr().err
