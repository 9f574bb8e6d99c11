"""A camera's calibration, as the usual tools write or print it."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ros_blocks.io.files import naming, parse_json, read_text
from ros_blocks.io.intrinsics import Intrinsics
from ros_blocks.io.yaml_text import LONGEST_YAML, parse_yaml
from ros_blocks.world import values
from ros_blocks.world.errors import InputError

CAMERA_FORMAT = 1
# Each tool's word for a thing, in lower case and without spaces or underscores.
_WORDS = {
    "k": "k cameramatrix intrinsicmatrix intrinsics camk mtx",
    "d": "d distortioncoefficients distortion distcoeffs distortioncoeffs dist coeffs",
    "p": "p projectionmatrix projection",
    "model": "distortionmodel model",
    "width": "width imagewidth",
    "height": "height imageheight",
    "cx": "cx ppx",
    "cy": "cy ppy",
}
_NAMES = {word: name for name, words in _WORDS.items() for word in words.split()}
_NUMBER = r"-?\d+\.?\d*(?:[eE][-+]?\d+)?"
_REALSENSE = re.compile(r"\[ *(\d+)x(\d+) +p\[(.*?)\] +f\[(.*?)\] +(.*?)\[(.*?)\] *\]")


def read_intrinsics(path: Path, image_name: str = "") -> Intrinsics:
    """`image_name` tells whether the image has been rectified."""
    with naming(path):
        data = _parsed(read_text(path, LONGEST_YAML).strip(), path.suffix.lower())
        given = values.record(data, "the camera file")
        values.check_format(given, CAMERA_FORMAT, "the camera file")
        # Kalibr has a section for each camera.
        given = values.record(given["cam0"], "cam0") if given.keys() == {"cam0"} else given
        plain = {re.sub("[ _]", "", key): value for key, value in given.items()}
        fields = {_NAMES.get(key, key): value for key, value in plain.items()}
        p = values.numbers(_flat(fields.get("p", [0] * 12)), 12, "the projection matrix")
        d = [values.number(one, "the distortion") for one in _flat(fields.get("d", []))]
        camera = Intrinsics.of(_matrix(fields), p, d, str(fields.get("model", "")), image_name)
        size = fields.get("resolution") or [fields.get(key, 0) for key in ("width", "height")]
        width, height = (
            values.whole_number(k, "its size") for k in values.numbers(size, 2, "its size")
        )
        holes = values.listed(fields.get("invaliddepth", Intrinsics.invalid_depth))
        scale = fields.get("depthscale", Intrinsics.depth_scale)
        return replace(
            camera,
            size=(width, height) if width and height else None,
            depth_scale=values.within(scale, "depth_scale", 1e-6, 0.1, "metres a step"),
            invalid_depth=tuple(values.number(hole, "invalid_depth") for hole in holes),
        )


def _parsed(text: str, suffix: str) -> Any:
    text = "\n".join(text.splitlines())
    if text.startswith("<"):
        return _of_xml(text)
    if suffix == ".json":
        return parse_json(text)
    if printed := _REALSENSE.fullmatch(text):
        width, height, centre, focal, model, lens = printed.groups()
        k = [*focal.split(), *centre.split()]
        return {"width": width, "height": height, "k": k, "model": model, "d": lens.split()}
    if re.search(r"^\[image\]", text, re.MULTILINE):
        # camera_calibration's ost.txt: each name has its numbers on the lines that follow.
        parts = re.findall(r"^([a-z ]+)\s+([-+.e\d\s]+)$", text, re.MULTILINE)
        fields = {name.strip(): numbers.split() for name, numbers in parts}
        return {name: some[0] if len(some) == 1 else some for name, some in fields.items()}
    if not re.sub(rf"{_NUMBER}|[][\s,]", "", text):
        # NumPy's savetxt or print, of the bare matrix.
        return {"k": re.findall(_NUMBER, text)} if text else parse_json(text)
    # OpenCV has a directive and a tag of its own, and `ros2 topic echo` ends a message with dashes.
    text = re.sub(
        r"(?m)^%YAML.*\n(?:---)?|!!opencv-matrix", lambda m: "\n" * m[0].count("\n"), text
    )
    return parse_yaml(re.split(r"\n---\s*$", text, maxsplit=1, flags=re.MULTILINE)[0])


def _of_xml(text: str) -> dict[str, Any]:
    """OpenCV's. Its own reader aborts the process on a damaged file."""
    try:
        fields = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"not valid XML: {error}") from error
    return {one.tag: one.findtext("data", one.text or "").strip() for one in fields}


def _flat(matrix: Any) -> list[Any]:
    rows = values.listed(matrix.get("data") if isinstance(matrix, dict) else matrix)
    return [item for row in rows for item in values.listed(row)]


def _matrix(fields: dict[str, Any]) -> tuple[float, ...]:
    """Row by row."""
    names = "fx", "fy", "cx", "cy"
    given = _flat(fields["k"]) if "k" in fields else []
    if given and len(given) != len(names):
        k = values.numbers(given, 9, "the camera matrix")
        # Open3D and MATLAB give it column by column.
        return k if k[2] or k[5] else tuple(np.reshape(k, (3, 3)).T.ravel())
    given = given or [values.record(fields, "the camera file", names)[name] for name in names]
    fx, fy, cx, cy = map(values.number, given, names)
    return fx, 0, cx, 0, fy, cy, 0, 0, 1
