"""The manual's pages, and the blocks, commands and links in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A here-document, or a line with those that continue it.
COMMAND = re.compile(r"^[^\n]*<<'(\w+)'\n.*?^\1$|^(?:[^\n]*\\\n)*[^\n]+", re.MULTILINE | re.DOTALL)
PROGRAMS = r"(?:^|bin/|^[A-Z_]+=\S+ |[ /](?=jobs/))(linkage|jobs/link\.py|jobs/terms\.py) "
IMPLIED = {"linkage": [], "jobs/link.py": ["run"], "jobs/terms.py": ["terms", "find"]}


def blocks(page, *languages):
    """(language, code) of each fenced block in one of the languages."""
    return [found for found in FENCED.findall(page.read_text("utf-8")) if found[0] in languages]


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def commands(script):
    return [found[0] for found in COMMAND.finditer(script)]


def linkage_call(command):
    """The arguments that a command gives to `linkage`, and the file it prints to; else None."""
    command = command.replace("\\\n", " ")
    found = re.search(PROGRAMS, command)
    if not found or "\n" in command or command.startswith(("cp ", "gcloud ")):
        return None
    words = IMPLIED[found[1]] + shlex.split(command[found.end() :], comments=True)
    return (words[:-2], words[-1]) if ">" in words else (words, None)


def anchors(page):
    """As GitHub names a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """(file, anchor) of each relative link."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]
