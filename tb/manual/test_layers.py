"""The tree is the one that docs/architecture.md shows, and its includes point one way."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SECTION = (ROOT / "docs/architecture.md").read_text().split("## The tree")[1].split("\n## ")[0]
LAYERS = re.findall(r"^    (sc|src/\w+) ", SECTION, re.MULTILINE)
SOURCES = [
    path.relative_to(ROOT)
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*")
    if path.suffix in {".h", ".hpp", ".cpp", ".cu", ".cuh", ".hip"}
]


def layer_of(path):
    return LAYERS.index("sc" if path.parts[0] == "sc" else "/".join(path.parts[:2]))


def test_the_page_shows_every_folder_of_the_source():
    folders = {f"src/{path.name}" for path in (ROOT / "src").iterdir() if path.is_dir()}
    assert set(LAYERS) == folders | {"sc"}


def test_a_folder_includes_only_those_above_it():
    edges = [
        (source, header)
        for source in SOURCES
        for name in re.findall(r'^#include "(.*/.*)"', (ROOT / source).read_text(), re.MULTILINE)
        for header in (Path(name), Path("src", name))
        if (ROOT / header).exists()
    ]
    assert len(edges) > len(SOURCES)
    assert [edge for edge in edges if layer_of(edge[1]) > layer_of(edge[0])] == []
