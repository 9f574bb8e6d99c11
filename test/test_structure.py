"""The rules of the tree itself."""

import ast
import re
from pathlib import Path

from ros_blocks.models import SHIPPED

ROOT = Path(__file__).parents[1]
# Each room may import only those before it.
ROOMS = """errors values findings world setting_kinds settings io hub models tracing language
selection placement planner conversation perception policy follower arm sim warm_up explanation viz
training evaluation nodes cli __main__""".split()
NOT_ROOMS = "msg", "action", "__init__", "__version__"


def imports():
    for path in (ROOT / "ros_blocks").rglob("*.py"):
        room = path.relative_to(ROOT).parts[1].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())) if room not in NOT_ROOMS else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((room, (start + name.name).split(".")) for name in node.names)


def test_imports_run_one_way():
    pairs = {(room, name[1]) for room, name in imports() if name[0] == "ros_blocks"}
    assert len(pairs) > 100
    assert not [
        (room, other)
        for room, other in pairs
        if other not in NOT_ROOMS and ROOMS.index(other) > ROOMS.index(room)
    ]


def test_only_the_nodes_import_rclpy():
    assert {room for room, name in imports() if name[0] == "rclpy"} == {"nodes"}


def test_nothing_is_unpickled():
    assert not {"pickle", "joblib", "shelve"} & {name[0] for _, name in imports()}
    source = "".join(path.read_text() for path in (ROOT / "ros_blocks").rglob("*.py"))
    assert not re.search(r"torch\.load\(|allow_pickle=True", source)


def test_the_weights_have_cards_and_fit_in_30_mb():
    files = list(SHIPPED.glob("*.safetensors"))
    assert all("| Command |" in file.with_suffix(".md").read_text() for file in files)
    assert 0 < sum(file.stat().st_size for file in files) <= 30e6


def test_the_manual_links_only_to_what_exists():
    links = [
        (page.name, (page.parent / target))
        for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    ]
    assert len(links) > 30
    assert not [link for link in links if not link[1].exists()]
