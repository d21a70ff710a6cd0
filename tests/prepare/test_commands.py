import tomllib
from collections import Counter

import pyarrow as pa
import pyarrow.csv
import pytest
from people import sample

from linkage import Job
from linkage.cli import main
from linkage.prepare import glimpse


def test_init_then_profile(spark, tmp_path, capsys):
    a, b = sample("households", 600).sources.values()
    born = ["1900-01-01"] * 40 + [None] * 260
    b = b.drop_columns("birth_date").append_column("D.O.B. `born`", pa.array(born))
    paths = [str(tmp_path / name) for name in ("a.csv", "b export.csv")]
    for records, path in zip((a, b), paths, strict=True):
        pyarrow.csv.write_csv(records, path)
    assert main(["init", *paths]) == 0
    text = capsys.readouterr().out
    job = Job.parse(text)
    assert [(s.name, s.id) for s in job.sources] == [("a", "record_id"), ("b_export", "record_id")]
    assert job.fields["birth_date"].columns == {"b_export": "D.O.B. `born`"}

    assert job.fields["birth_date"].missing == ("1900-01-01",)

    (tmp_path / "job.toml").write_text(text.replace('"1900-01-01"', ""))
    assert main(["profile", str(tmp_path / "job.toml")]) == 0
    shown = capsys.readouterr().out
    assert "13.3%" in next(line for line in shown.splitlines() if line.startswith("birth_date"))
    assert 'birth_date: "1900-01-01" (40)' in shown.partition("Likely placeholders")[2]
    surnames = Counter(
        name.upper() for t in (a, b) for name in t["surname"].drop_null().to_pylist()
    )
    assert all((f'"{name}"' in shown) <= (count >= 5) for name, count in surnames.items())
    assert tomllib.loads(text + shown[shown.index("[blocking]") :])["blocking"]["passes"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,surname\n", "has no records"),
        ("id,surname\n" + "".join(f"{n % 99},Lee\n" for n in range(100)), "could be the id"),
        ("1,Lee,F,1980-01-31\n2,Roe,F,1975-06-30\n", "looks like a record"),
        ("id,notes\n1,x\n2,y\n", "was found to compare"),
    ],
)
def test_init_refuses_with_the_cause(spark, tmp_path, capsys, monkeypatch, content, cause):
    monkeypatch.setattr(glimpse, "ROWS", 5)
    (tmp_path / "a.csv").write_text(content)
    assert main(["init", str(tmp_path / "a.csv")]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err and "a.csv" in printed.err
    assert not printed.out and "Lee" not in printed.err


def test_each_file_has_its_own_encoding(spark, tmp_path, capsys):
    paths = {"windows-1252": tmp_path / "a.csv", "utf-8-sig": tmp_path / "b.csv"}
    for encoding, path in paths.items():
        path.write_text("id,surname\n1,Núñez\n2,Lee\n", encoding)
    command = ["init", *map(str, paths.values()), "--encoding", "windows-1252"]
    assert main(command) == 2
    assert "b.csv is marked as UTF-8" in capsys.readouterr().err
    assert main([*command, "--encoding", "utf-8"]) == 0
    sources = Job.parse(capsys.readouterr().out).sources
    assert [source.encoding for source in sources] == ["windows-1252", "utf-8"]
