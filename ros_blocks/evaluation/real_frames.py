"""Scores perception on real frames whose piles of cubes are labelled."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ros_blocks.io.camera_files import read_intrinsics
from ros_blocks.io.clouds import read_cloud
from ros_blocks.io.files import naming, read_json
from ros_blocks.io.intrinsics import Intrinsics
from ros_blocks.io.settings import Settings
from ros_blocks.perception.pipeline import Perception
from ros_blocks.world import values
from ros_blocks.world.errors import MissingData
from ros_blocks.world.scene import Block, Scene
from ros_blocks.world.support import SupportGraph

# A label's pixel is only near its pile's centre. This is the furthest, in block lengths.
_NEAR = 0.9


@dataclass(frozen=True)
class Frame:
    name: str
    path: Path
    label: dict[str, Any]
    sizes: dict[str, float]

    @property
    def group(self) -> str:
        """Unsure labels are scored apart."""
        return self.path.parents[1].name + ", unsure" * (not self.label.get("confident", True))


@dataclass
class FrameScore:
    frame: str
    cubes: int
    cubes_labelled: int | None
    piles: int = 0
    found: int = 0
    phantoms: int = 0
    heights_right: int = 0
    compared: int = 0
    """Labelled cubes in the piles that were found."""
    colours_labelled: int = 0
    colours_right: int = 0
    sizes_right: int = 0
    faults: list[str] = field(default_factory=list)


def labelled_frames(folder: Path, unsure: bool = False) -> Iterator[Frame]:
    """`folder` has a labels.json for each bench, beside that bench's files."""
    files = sorted(folder.glob("**/labels.json"))
    if not files:
        raise MissingData(f"{folder} has no labels.json; give the folder of the labelled frames")
    for file in files:
        with naming(file):
            labels = values.record(read_json(file), "the labels", ("edge_mm", "frames"))
            edges = (
                labels["edge_mm"]
                if isinstance(labels["edge_mm"], dict)
                else {"large": labels["edge_mm"]}
            )
            sizes = {name: _metres(edge) for name, edge in edges.items()}
            for name, label in values.record(labels["frames"], "frames").items():
                path = file.with_name(f"{name}.npy")
                path = path if path.exists() else file.with_name(f"{name}_depth.png")
                if unsure or label.get("confident", True):
                    yield Frame(f"{file.parent.name}/{name}", path, label, sizes)


def score_frame(
    frame: Frame, settings: Settings, give_sizes: bool = True
) -> tuple[FrameScore, Scene]:
    if give_sizes:
        settings = replace(settings, block_size=tuple(frame.sizes.values()))
    scene = Perception(settings).perceive(read_cloud(frame.path))
    score = FrameScore(frame.name, len(scene.blocks), frame.label.get("cube_count"))
    if "piles" not in frame.label:
        return score, scene
    camera = read_intrinsics(frame.path.with_name("camera.json"))
    piles = _piles(scene)
    for label in frame.label["piles"]:
        score.piles += 1
        misses = [
            min(_miss(scene, block, label["pixel"], camera) for block in pile) for pile in piles
        ]
        if min(misses, default=math.inf) > _NEAR:
            score.faults.append(f"missed the pile at {label['pixel']}")
            continue
        _compare(piles.pop(int(np.argmin(misses))), label, frame.sizes, score)
    score.phantoms = len(piles)
    score.faults += [
        f"phantom at {_pixel(scene, pile[0], camera).round().tolist()}" for pile in piles
    ]
    return score, scene


def totals(scores: list[FrameScore]) -> dict[str, Any]:
    def total(name: str) -> int:
        return sum(getattr(score, name) for score in scores)

    counted = [score for score in scores if score.cubes_labelled is not None]
    return {
        "frames": len(scores),
        "piles": total("piles"),
        "piles_found": total("found") / max(total("piles"), 1),
        "phantoms": total("phantoms"),
        "pile_height_right": total("heights_right") / max(total("found"), 1),
        "colour_right": total("colours_right") / max(total("colours_labelled"), 1),
        "size_right": total("sizes_right") / max(total("compared"), 1),
        "frames_with_the_right_count": sum(
            score.cubes == score.cubes_labelled for score in counted
        ),
    }


def _metres(edge: Any) -> float:
    """A label may give a size in words, as in "measured 35-41"."""
    numbers = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", str(edge))]
    return values.cube_size(sum(numbers) / max(len(numbers), 1) / 1000, "edge_mm")


def _piles(scene: Scene) -> list[list[Block]]:
    """Each block with nothing on it, followed by those beneath it."""
    blocks = list(scene.blocks)
    beneath = {block.id: SupportGraph(blocks).beneath(block) for block in blocks}
    covered = {support.id for supports in beneath.values() for support in supports}
    piles = [[block] for block in blocks if block.id not in covered]
    for pile in piles:
        while beneath[pile[-1].id]:
            pile.append(beneath[pile[-1].id][0])
    return piles


def _pixel(scene: Scene, block: Block, camera: Intrinsics) -> np.ndarray:
    x, y, z = scene.table.apply((*block.position[:2], block.top))
    return np.array([camera.fx * x / z + camera.cx, camera.fy * y / z + camera.cy])


def _miss(scene: Scene, block: Block, pixel: list[float], camera: Intrinsics) -> float:
    depth = scene.table.apply(block.position)[2]
    return float(
        np.linalg.norm(_pixel(scene, block, camera) - pixel) * depth / camera.fx / block.size
    )


def _compare(
    pile: list[Block], label: dict[str, Any], sizes: dict[str, float], score: FrameScore
) -> None:
    """From the top down. A labelled cube that is lacking, or has no name, counts as wrong."""
    wanted = label["bottom_to_top"][::-1]
    score.found += 1
    score.heights_right += len(pile) == len(wanted)
    score.compared += len(wanted)
    score.colours_labelled += sum(cube["colour"] != "unknown" for cube in wanted)
    seen = [
        (block.label, min(sizes, key=lambda name: abs(sizes[name] - block.size))) for block in pile
    ]
    for (colour, size), cube in zip(seen, wanted, strict=False):
        score.colours_right += colour == cube["colour"]
        score.sizes_right += size == cube["size"]
    labelled = [(cube["colour"], cube["size"]) for cube in wanted]
    as_labelled = (
        meant in (said, ("unknown", said[1])) for said, meant in zip(seen, labelled, strict=False)
    )
    if len(seen) != len(labelled) or not all(as_labelled):
        said, meant = (
            ", ".join(f"{size} {colour}" for colour, size in cubes) for cubes in (seen, labelled)
        )
        score.faults.append(f"{said} at {label['pixel']} is labelled {meant}")
