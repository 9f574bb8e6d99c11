"""Reads ArUco and AprilTag ids off the blocks' faces."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from ros_blocks.perception.fitting.proposals import solid_at
from ros_blocks.perception.fitting.solids import HALF_X, HEIGHT
from ros_blocks.perception.table.height_image import HeightImage
from ros_blocks.world.catalogue import Entry

Tag = tuple[str, int]
"""A family and an id."""
# The detector wants several pixels for each of a tag's bits.
_ENLARGED = 120
# In half lengths and heights from a top's middle: a box that holds the block at any yaw.
_CORNERS = np.array(list(itertools.product((-1.6, 1.6), (-1.6, 1.6), (-1.1, 0.1))))


def dictionary_of(family: str) -> cv2.aruco.Dictionary:
    kind, code = family.upper().split("_")
    name = {"APRILTAG": f"APRILTAG_{code}", "ARUCO": f"{code}_1000"}[kind]
    return cv2.aruco.getPredefinedDictionary(
        getattr(cv2.aruco, "DICT_ARUCO_ORIGINAL" if code == "ORIGINAL" else f"DICT_{name}")
    )


class TagReader:
    """Looks only for the tags that the catalogue lists, and only near blocks."""

    def __init__(self, catalogue: Sequence[Entry]) -> None:
        self._listed = {
            (entry.tag_family, entry.tag) for entry in catalogue if entry.tag is not None
        }
        families = sorted({family for family, _ in self._listed})
        self._detectors = {
            family: cv2.aruco.ArucoDetector(dictionary_of(family)) for family in families
        }

    def read(self, image: HeightImage, solids: np.ndarray) -> list[Tag | None]:
        if not self._listed or image.colours.size == 0:
            return [None] * len(solids)
        return [self._tag_on(image, solids, index) for index in range(len(solids))]

    def _tag_on(self, image: HeightImage, solids: np.ndarray, index: int) -> Tag | None:
        corners = solids[index, :3] + _CORNERS * solids[index, [HALF_X, HALF_X, HEIGHT]]
        seen = np.column_stack([corners, np.ones(8)]) @ np.reshape(image.projection, (3, 4)).T
        pixels = seen[:, :2] / seen[:, 2:]
        (left, top), (right, bottom) = (
            np.array([pixels.min(0), pixels.max(0) + 1]).clip(0).astype(int)
        )
        crop = image.colours[top:bottom, left:right]
        # In pixels: too few for a tag's bits.
        if min(crop.shape[:2]) < 12:
            return None
        scale = max(1.0, _ENLARGED / min(crop.shape[:2]))
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        for family, detector in self._detectors.items():
            outlines, ids, _ = detector.detectMarkers(grey)
            for outline, tag in zip(
                outlines, () if ids is None else ids.ravel().tolist(), strict=True
            ):
                column, row = (
                    (outline.reshape(4, 2).mean(0) / scale + (left, top)).astype(int).tolist()
                )
                owners = [
                    k
                    for k in range(len(solids))
                    if solid_at(image, solids[k : k + 1], row, column, image.tolerance) == 0
                ]
                if (family, tag) in self._listed and owners == [index]:
                    return family, tag
        return None
