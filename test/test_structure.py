"""The rules of the tree itself."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_tests_mirror_the_packages():
    tested = {path.parent.name for path in ROOT.glob("test/*/test_*.py")} - {
        "installed",
        "released",
    }
    assert {"world", "execution"} < tested <= {path.name for path in ROOT.glob("ros_blocks/*")}


def test_nothing_is_unpickled():
    source = "".join(path.read_text() for path in (ROOT / "ros_blocks").rglob("*.py"))
    assert not re.search(
        r"torch\.load\(|allow_pickle=True|(import|from) (pickle|joblib|shelve)", source
    )


def test_the_manual_links_only_to_what_exists():
    links = [
        (page.name, (page.parent / target))
        for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    ]
    assert len(links) > 30
    assert not [link for link in links if not link[1].exists()]
