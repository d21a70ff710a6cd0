"""What can be checked of the manual without Spark."""

import re
import tomllib
from argparse import ArgumentParser
from importlib import import_module

import pytest
from pages import DOCS, PAGES, ROOT, anchors, blocks, commands, linkage_call, links

from linkage import Job
from linkage.cli import COMMANDS

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

# What a page may take for granted when it shows only a part of a job.
SOURCES = [{"name": name, "id": "id"} for name in ("census", "hospital", "deaths")]
FIELDS = {"first_name": "given_name", "surname": "surname", "dob": "date"}


def linkage_calls(page):
    found = (linkage_call(c) for _, script in blocks(page, "sh") for c in commands(script))
    return [call[0] for call in found if call]


def test_the_readme_lists_every_page():
    assert set(DOCS.glob("*.md")) <= {path for path, _ in links(ROOT / "README.md")}


def test_every_command_has_an_example():
    assert {words[0] for page in PAGES for words in linkage_calls(page)} == set(COMMANDS)


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), path.name


@each_page
def test_the_files_that_it_names_exist(page):
    named = r"(?<![\w/.-])(?:linkage|udfs|jobs|conf|scripts|tests|docs)/[\w/.-]*\w"
    assert [p for p in re.findall(named, page.read_text("utf-8")) if not (ROOT / p).exists()] == []


@each_page
def test_its_commands_are_accepted(page):
    for name, *words in linkage_calls(page):
        parser = ArgumentParser(allow_abbrev=False)
        import_module(f"linkage.commands.{name}").add_arguments(parser)
        assert parser.parse_known_args(words)[1] == []


@each_page
def test_its_settings_are_valid(page):
    for _, text in blocks(page, "toml"):
        settings = tomllib.loads(text)
        if not text.startswith("["):  # lines from within a section
            settings = {"blocking" if "passes" in settings else "fields": settings}
        assert Job.parse({"sources": SOURCES, "fields": FIELDS} | settings)
