"""The pixels of image files, and of Image and CompressedImage messages."""

from __future__ import annotations

import io
import struct
import warnings
from typing import Any

import cv2
import numpy as np
from PIL import Image

from ros_blocks.world.cloud import check_point_count
from ros_blocks.world.errors import InputError

_DEPTH_ENCODINGS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
# Bytes in a pixel, and where red, green and blue are among them.
_COLOUR_ENCODINGS = {
    "rgb8": (3, slice(0, 3)),
    "bgr8": (3, slice(2, None, -1)),
    "rgba8": (4, slice(0, 3)),
    "bgra8": (4, slice(2, None, -1)),
}
_PNG = b"\x89PNG"
# What compressedDepth puts first: a format, and two terms that turn its numbers into metres.
_DEPTH_HEADER = struct.Struct("<iff")


def decoded(data: bytes, mode: int) -> np.ndarray:
    """A PNG or a JPEG, by one of OpenCV's modes."""
    # libpng would print its own complaint before ours.
    if data.startswith(_PNG) and b"IEND" not in data[-4096:]:
        raise InputError("the image is cut off")
    try:
        # Only the header is read here, before any memory is taken for what it claims.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            width, height = Image.open(io.BytesIO(data)).size
    except Image.DecompressionBombError as error:
        raise InputError(f"the image is too large: {error}") from error
    except (OSError, ValueError) as error:
        raise InputError("it is damaged, or is no image") from error
    check_point_count(width * height)
    if (image := cv2.imdecode(np.frombuffer(data, np.uint8), mode)) is None:
        raise InputError("it is damaged, or is no image")
    return image


def colours_in(message: Any) -> np.ndarray:
    """Red, green and blue."""
    if hasattr(message, "format"):
        image = decoded(bytes(message.data), cv2.IMREAD_COLOR)
        return image if "compressed rgb" in message.format else image[..., ::-1]
    if message.encoding.lower() not in _COLOUR_ENCODINGS:
        raise InputError(
            f"the colour image is {message.encoding!r}, and must be one of "
            f"{', '.join(_COLOUR_ENCODINGS)}"
        )
    channels, order = _COLOUR_ENCODINGS[message.encoding.lower()]
    return _pixels(message, np.dtype("u1"), channels, "colour")[..., order]


def depths_in(message: Any) -> np.ndarray:
    """Whole steps, or metres as floats."""
    if hasattr(message, "format"):
        return _unpacked(bytes(message.data), message.format.lower())
    if message.encoding.lower() not in _DEPTH_ENCODINGS:
        raise InputError(f"the depth image is {message.encoding!r}, and must be 16UC1 or 32FC1")
    dtype = np.dtype("<>"[bool(message.is_bigendian)] + _DEPTH_ENCODINGS[message.encoding.lower()])
    return _in_true_byte_order(_pixels(message, dtype, 1, "depth")[..., 0])


def _in_true_byte_order(depths: np.ndarray) -> np.ndarray:
    """Some publishers set the flag wrongly. Read backwards, neighbouring depths are far apart."""

    def roughness(image: np.ndarray) -> float:
        rows = image[:: len(image) // 8 + 1].view(image.dtype.str.replace("f", "u")).astype(float)
        steps = np.abs(np.diff(rows))[rows[:, 1:] * rows[:, :-1] > 0]
        return float(np.log2(steps + 1).mean()) if len(steps) > 50 else 0.0

    swapped = depths.view(depths.dtype.newbyteorder())
    return swapped if roughness(swapped) < roughness(depths) - 2 else depths


def _pixels(image: Any, dtype: np.dtype, channels: int, what: str) -> np.ndarray:
    check_point_count(image.height * image.width)
    if image.height * image.width == 0:
        raise InputError(f"the {what} image is empty")
    row = image.width * channels * dtype.itemsize
    step = max(image.step, row)
    if len(image.data) < (image.height - 1) * step + row:
        raise InputError(f"the {what} image is malformed: its data is too short for its size")
    strides = (step, channels * dtype.itemsize, dtype.itemsize)
    return np.ndarray((image.height, image.width, channels), dtype, image.data, 0, strides)


def _unpacked(data: bytes, form: str) -> np.ndarray:
    has_header = "compresseddepth" in form and not data.startswith(_PNG)
    header, body = (
        (data[: _DEPTH_HEADER.size], data[_DEPTH_HEADER.size :]) if has_header else (b"", data)
    )
    steps = _run_lengths(body) if "rvl" in form else decoded(body, cv2.IMREAD_UNCHANGED)
    if steps.ndim != 2 or steps.dtype != np.uint16:
        raise InputError(
            f"the depth image is {form!r}, which loses its 16 bits; use compressedDepth"
        )
    if not (header and form.startswith("32f")):
        return steps
    _, scale, offset = _DEPTH_HEADER.unpack(header)
    with np.errstate(all="ignore"):
        return np.where(steps > 0, scale / (steps.astype(np.float32) - offset), 0)


def _run_lengths(data: bytes) -> np.ndarray:
    """RVL (Wilson 2017): a count of holes, a count of readings, each one's change, and so on."""
    if len(data) < 12:
        raise InputError("the RVL depth image is cut off")
    width, height = struct.unpack_from("<II", data)
    check_point_count(max(width * height, len(data) // 4))
    words = np.frombuffer(data, "<u4", len(data) // 4 - 2, 8)
    nibbles = (words[:, None] >> np.arange(28, -1, -4, dtype=np.uint32) & 15).ravel()
    # A number has three bits in each nibble, the lowest first. The fourth says that more follow.
    is_first = np.concatenate([[True], nibbles[:-1] < 8])
    starts = np.flatnonzero(is_first)
    shifts = 3 * (np.arange(len(nibbles)) - starts[np.cumsum(is_first) - 1])
    numbers = np.add.reduceat((nibbles & 7).astype(np.int64) << shifts.clip(0, 30), starts)
    changes, is_read = np.zeros((2, width * height), np.int64)
    pixel = at = 0
    while pixel < width * height:
        holes, count = [*numbers[at : at + 2].tolist(), 0, 0][:2]
        run, pixel = numbers[at + 2 : at + 2 + count], pixel + holes + count
        if not holes + count or len(run) < count or pixel > width * height:
            raise InputError("the RVL depth image is damaged or cut off")
        changes[pixel - count : pixel], is_read[pixel - count : pixel] = run, 1
        at += 2 + count
    depths = np.cumsum((changes >> 1) ^ -(changes & 1)) * is_read
    return depths.astype(np.uint16).reshape(height, width)
