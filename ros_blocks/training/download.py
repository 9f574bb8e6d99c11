"""Fetches the Blocks corpus from its authors' repository, and checks what arrives."""

from __future__ import annotations

import hashlib
import http.client
import json
import tempfile
import urllib.request
from collections.abc import Mapping
from pathlib import Path

from tqdm import tqdm

from ros_blocks.io.files import naming, write_whole
from ros_blocks.training.blocks_data import structures_in
from ros_blocks.world.errors import InputError

SOURCE = "https://raw.githubusercontent.com/ybisk/GroundedLanguage/753072850d05ffe1669bec8c105b289e00f8bd95/Data"
CHECKSUMS = {
    "devset.json.gz": "cec249bb862667443c44907f0bc9766cf7cb80d3da455f436cefff22ef47c502",
    "devset_v2.json.gz": "984494a1fb2f1d1f1ef0c08252eb63647871097c8e9ac1dbd3405cb4e9d2f22c",
    "testset.json.gz": "5ec5ec83ff16e9e0e003a955b3b665534ed326878190ce9b3583265cec2b20e9",
    "testset_v2.json.gz": "6e5399c43420fd317f5fc39f434c7247ec4e2962941e213d74df5ab8909671b8",
    "trainset.json.gz": "a04bf3f680b5de6de079a30def6b823c19d206ae4e20018ed7fade114b15b406",
    "trainset_v2.json.gz": "96eccaae0e72677b404d81c3335fab8b1df0cbe08da97aba94523ba6a2657c4c",
}
_LARGEST, _PATIENCE = 200_000_000, 60


def download_blocks(
    folder: Path, source: str = SOURCE, checksums: Mapping[str, str] = CHECKSUMS
) -> None:
    """Files that are already in `folder` are checked and kept."""
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name, expected in tqdm(checksums.items(), "downloading", leave=False, disable=None):
        path, url = folder / name, f"{source.rstrip('/')}/{name}"
        if path.exists():
            if checksum_of(path) != expected:
                raise InputError(f"{path} has the wrong checksum; move it away to download it anew")
            continue
        data = _fetched(url, folder)
        with tempfile.TemporaryDirectory() as scratch:
            write_whole(Path(scratch) / name, data)
            try:
                found = checksum_of(Path(scratch) / name)
            except InputError:
                found = "none, since it is not Blocks data"
        if found != expected:
            raise InputError(f"{url} has the wrong checksum ({found}), so it was not kept")
        write_whole(path, data)


def checksum_of(path: Path) -> str:
    """SHA-256 of all that training reads, so that a copy without the workers' ids passes too."""
    digest = hashlib.sha256()
    for number, structure in structures_in(path):
        try:
            notes = [
                [note[key] for key in ("type", "start", "finish", "notes")]
                for note in structure["notes"]
            ]
            world = [
                structure.get(key) for key in ("states", "rotations", "decoration", "side_length")
            ]
        except (KeyError, TypeError) as error:
            raise InputError(f"{path} line {number} is not Blocks data ({error!r})") from error
        digest.update(json.dumps([world, notes]).encode())
    return digest.hexdigest()


def _fetched(url: str, folder: Path) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=_PATIENCE) as response:
            data: bytes = response.read(_LARGEST)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(
            f"cannot download {url} ({error}); fetch it another way, into {folder}"
        ) from error
    return data
