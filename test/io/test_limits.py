"""Input past a stated limit is refused at once, under a cap on memory and processor time."""

import json
import resource
import struct
import subprocess
import sys
import zlib

import pytest
from tables import write_scene

BLOCK = {"id": 1, "size": 0.04, "position": [0, 0, 0.02]}
ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(40))
HEADER = b"IHDR" + struct.pack(">IIBBBBB", 10_000, 10_000, 16, 0, 0, 0, 0)
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\r" + HEADER + struct.pack(">I", zlib.crc32(HEADER))
CLOUD, GOAL, CONFIG = (
    ("plan", "{}", "Stop."),
    ("plan", "SCENE", "--goal", "{}"),
    ("up", "--config", "{}"),
)
CASES = {
    "huge.pcd": (
        CLOUD,
        "FIELDS x y z\nWIDTH 4000000000\nDATA binary\n" + "x" * 99,
        "4,000,000,000",
    ),
    "huge.ply": (CLOUD, "ply\nelement vertex 4000000000\nend_header\n", "4,000,000,000"),
    "depth.png": (CLOUD, PNG + b"\0\0\0\0IDAT\0\0\0\0\0\0\0\0IEND", "100,000,000"),
    "crowd.json": (CLOUD, json.dumps({"blocks": [BLOCK] * 5001}), "5,000"),
    "deep.json": (GOAL, "[" * 10**6, "nested"),
    "wall.json": (GOAL, '{"structures": [{"shape": "wall", "size": [1000, 1000]}]}', "slots"),
    "endless.json": (GOAL, None, "16 MB"),
    "endless.jsonl": (("plan", "--batch", "{}"), None, "16 MB"),
    "endless.yaml": (CONFIG, None, "1 MB"),
    "aliases.yaml": (CONFIG, ALIASES, "200,000"),
    "deep.yaml": (CONFIG, "[" * 10**5, "nested"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_in_one_line(tmp_path, name):
    (words, content, cause), path = CASES[name], tmp_path / name
    with path.open("wb") as file:
        # With no content, it is 4 GB that take no room on the disk.
        file.write(content.encode() if isinstance(content, str) else content or b"")
        file.truncate(None if content else 2**32)
    names = {"{}": path, "SCENE": write_scene(tmp_path)}
    command = [sys.executable, "-m", "ros_blocks", *(names.get(word, word) for word in words)]
    result = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, check=False)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2 and name in line and cause in line
