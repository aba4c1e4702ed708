"""The code's layers, and the manual's links."""

import re

import pytest

from harness import ROOT

# From the bottom up, as in docs/architecture.md. Folders of one layer do not know each other.
LAYERS = ["core", "numeric sensor", "traces", "nn", "leakage guard", "model", "testbed", "workflow", "report", "study"]
LEVELS = {folder: level for level, layer in enumerate(LAYERS) for folder in layer.split()}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("folder", sorted(path.name for path in (ROOT / "src/sidelight").iterdir() if path.is_dir()))
def test_dependencies_point_down(folder):
    upward = {
        (path.name, used)
        for path in (ROOT / "src/sidelight" / folder).rglob("*.?pp")
        for used in re.findall(r'#include "sidelight/(\w+)/', path.read_text())
        if used != folder and LEVELS[used] >= LEVELS[folder]
    }
    assert upward == set()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_of(target), (name, anchor)


def test_messages_name_pages_that_exist():
    sources = [path for folder in ("src", "cli", "python") for path in (ROOT / folder).rglob("*.?p*")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text(errors="ignore"))}
    assert named
    assert named <= {f"docs/{page.name}" for page in PAGES}
