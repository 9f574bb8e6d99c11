import os
import subprocess
import sys

from ros_blocks.inference.cache import cache_folder


def test_with_no_cache_and_no_network_the_error_says_what_to_download(tmp_path):
    offline = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    offline["XDG_CACHE_HOME"] = str(tmp_path)
    offline.pop("HF_HUB_CACHE", None)
    scene = tmp_path / "scene.json"
    scene.write_text('{"blocks": []}')
    command = [sys.executable, "-m", "ros_blocks", "plan", scene, "Put red on blue."]
    # The placement networks need no download, and exporting them again would take long.
    for entry in cache_folder("").glob("PlacementModel-*"):
        (tmp_path / "ros_blocks").mkdir(exist_ok=True)
        (tmp_path / "ros_blocks" / entry.name).symlink_to(entry)
    result = subprocess.run(command, env=offline, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "hf download sentence-transformers/all-MiniLM-L6-v2" in result.stderr
    assert "language_base" in result.stderr


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", "import ros_blocks.inference.session"]
    subprocess.run(command, env=kept | home, check=True)
    assert not list(tmp_path.rglob(".onnxruntime"))
