"""Reads the manual's Markdown."""

import re

from harness import HOME

DOCS = HOME / "docs"
PAGES = [HOME / "README.md", HOME / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
LINK = re.compile(r"\[([^][]*)\]\((?!\w+:)([^)#]*)#?([^)]*)\)")


def prose(page):
    return FENCE.sub("", page.read_text())


def sections(page):
    """The prose under each heading, with that of the headings below it, by GitHub's anchor. "" gives the page."""
    text = prose(page)
    found = {"": text}
    for heading in re.finditer(r"^(#+) (.*)\n", text, re.M):
        anchor = re.sub(r"[^\w -]", "", heading[2].lower()).replace(" ", "-")
        body = re.split(rf"^#{{1,{len(heading[1])}}} ", text[heading.end() :], flags=re.M)[0]
        found.setdefault(anchor, body)
    return found
