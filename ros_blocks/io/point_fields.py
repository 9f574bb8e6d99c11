"""Finds positions and colours among the fields of packed points, without copying them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ros_blocks.world.cloud import Cloud, check_point_count
from ros_blocks.world.errors import InputError

_POINT_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))
_CHANNELS = (
    ("r", "g", "b"),
    ("red", "green", "blue"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)


def seconds_of(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def cloud_of_message(message: Any) -> Cloud:
    """Reads a PointCloud2, whether rclpy or a bag reader made the object."""
    rows, columns, step = message.height, message.width, message.point_step
    check_point_count(rows * columns)
    if rows * columns == 0:
        raise InputError(f"the cloud is empty ({columns}×{rows} points)")
    data = np.frombuffer(message.data, np.uint8)
    # Some drivers leave row_step at 0, or at the length of the whole cloud.
    row_step = message.row_step
    if row_step < columns * step or len(data) == rows * columns * step:
        row_step = columns * step
    needed = (rows - 1) * row_step + columns * step
    if len(data) < needed:
        raise InputError(
            f"the cloud is malformed: {columns}×{rows} points of {step} bytes need {needed:,} "
            f"bytes of data, and it has {len(data):,}"
        )
    fields = {}
    for field in message.fields:
        if field.datatype not in _POINT_FIELD_TYPES:
            continue
        dtype = np.dtype("<>"[bool(message.is_bigendian)] + _POINT_FIELD_TYPES[field.datatype])
        if field.offset + dtype.itemsize > step:
            raise InputError(
                f"the cloud is malformed: field {field.name} ends past point_step ({step})"
            )
        fields[field.name] = np.ndarray(
            (rows, columns), dtype, data, field.offset, (row_step, step)
        )
    # Some publishers set the flag wrongly. Read backwards, a float is of any size at all.
    swapped = {name: one.view(one.dtype.newbyteorder()) for name, one in fields.items()}
    if (share := _share_of_lengths(fields)) < 0.5 and _share_of_lengths(swapped) > share + 0.4:
        fields = swapped
    return cloud_of_fields(fields, message.header.frame_id, seconds_of(message.header.stamp))


def cloud_of_fields(
    fields: Mapping[str, np.ndarray], frame_id: str = "camera", stamp: float = 0.0
) -> Cloud:
    """`fields` holds one array for each field, all of one shape."""
    fields = {name.lower(): array for name, array in fields.items()}
    missing = [axis for axis in "xyz" if axis not in fields]
    if missing:
        raise InputError(
            f"the cloud has no {', '.join(missing)} field; it has: {', '.join(fields) or 'none'}"
        )
    if any(fields[axis].dtype.kind != "f" for axis in "xyz"):
        raise InputError("the cloud's x, y and z must be float32 or float64, in metres")
    return Cloud(
        _side_by_side(*(fields[axis] for axis in "xyz")), _colours(fields), frame_id, stamp
    )


def colour_bytes(levels: np.ndarray) -> np.ndarray:
    """Channels of any type, as bytes. Floats run to 1 or to 255, and 16 bits to 255 or 65535."""
    if levels.dtype == np.uint8:
        return levels
    levels = np.nan_to_num(levels.astype(np.float32), posinf=0)
    brightest = levels.max(initial=0)
    scale = 255 if brightest <= 1 else 1 if brightest <= 255 else 1 / 257
    return (levels * scale).clip(0, 255).round().astype(np.uint8)


def _share_of_lengths(fields: Mapping[str, np.ndarray]) -> float:
    """Of some coordinates that are no holes, the share that a camera could have measured."""
    x = fields.get("x", np.zeros((1, 1)))
    with np.errstate(invalid="ignore"):
        some = np.abs(x[:: len(x) // 16 + 1, :: x.shape[1] // 128 + 1])
        some = some[some > 0]
    return float(((some > 1e-6) & (some < 1e5)).mean()) if len(some) else 1.0


def _colours(fields: Mapping[str, np.ndarray]) -> np.ndarray | None:
    packed = fields.get("rgb", fields.get("rgba"))
    if packed is not None and packed.itemsize == 4:
        # Read as bytes: as a float, a colour with a high alpha is a NaN, which arithmetic alters.
        channels = packed[..., None].view(np.uint8)
        return channels[..., 1:] if packed.dtype.byteorder == ">" else channels[..., 2::-1]
    for names in _CHANNELS:
        if all(name in fields for name in names):
            return colour_bytes(_side_by_side(*(fields[name] for name in names)))
    return None


def _side_by_side(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
    """Three fields on a last axis: a view where they are evenly spaced in one buffer."""
    fields = (first, second, third)
    a, b, c = (field.ctypes.data for field in fields)
    alike = len({(field.dtype, field.strides, id(field.base)) for field in fields}) == 1
    if alike and first.base is not None and b - a == c - b:
        return as_strided(first, (*first.shape, 3), (*first.strides, b - a), writeable=False)
    return np.stack(fields, -1)
