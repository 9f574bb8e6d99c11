"""PCL's PCD files: ascii, binary and binary_compressed, of any header version."""

from __future__ import annotations

import struct
from dataclasses import dataclass

import lzf
import numpy as np

from ros_blocks.io.point_fields import cloud_of_fields
from ros_blocks.world.cloud import Cloud, check_point_count
from ros_blocks.world.errors import InputError

_PAGE = 4096
# Three bytes of LZF can stand for 264, and no more.
_BEST_COMPRESSION = 88


@dataclass(frozen=True)
class _Field:
    name: str
    dtype: np.dtype
    count: int

    @property
    def size(self) -> int:
        return self.dtype.itemsize * self.count


def parse_pcd(data: bytes) -> Cloud:
    header, start = _header(data)
    try:
        names = header.get("FIELDS") or header["COLUMNS"]
        columns = zip(
            names,
            header.get("TYPE", "F" * len(names)),
            header.get("SIZE", "4" * len(names)),
            header.get("COUNT", "1" * len(names)),
            strict=True,
        )
        fields = [_Field(n, np.dtype(f"<{t.lower()}{int(s)}"), int(c)) for n, t, s, c in columns]
        width = int((header.get("WIDTH") or header["POINTS"])[0])
        height = int(header.get("HEIGHT", "1")[0])
        count = int(header.get("POINTS", [str(width * height)])[0])
        if min(width, height, count, *(field.count - 1 for field in fields)) < 0:
            raise ValueError("a negative count")
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"the PCD header is damaged ({error})") from error
    check_point_count(max(count, width * height))
    if count == 0:
        raise InputError("the cloud is empty")
    encoding = " ".join(header["DATA"]).lower()
    readers = {"ascii": _ascii, "binary": _binary, "binary_compressed": _compressed}
    if encoding not in readers:
        raise InputError(f"PCD data must be {' or '.join(readers)}, not {encoding!r}")
    arrays = readers[encoding](data, start, fields, count)
    shape = (height, width) if width * height == count else (count,)
    return cloud_of_fields({f.name: a.reshape(shape) for f, a in zip(fields, arrays, strict=True)})


def _header(data: bytes) -> tuple[dict[str, list[str]], int]:
    header: dict[str, list[str]] = {}
    start = 0
    while "DATA" not in header:
        end = data.find(b"\n", start, 65536)
        if end < 0:
            raise InputError("it is no PCD file, or is cut off: its header has no DATA line")
        key, *words = data[start:end].decode("utf-8-sig", "replace").split() or ["#"]
        header[key.upper()] = words
        start = end + 1
    return header, start


def _cut_off(count: int) -> InputError:
    return InputError(f"the file is cut off: it holds fewer than the {count:,} points it claims")


def _ascii(data: bytes, start: int, fields: list[_Field], count: int) -> list[np.ndarray]:
    try:
        numbers = np.array(data[start:].split(), np.float64)
    except ValueError as error:
        raise InputError("its points hold something that is no number") from error
    per_point = sum(field.count for field in fields)
    if len(numbers) < count * per_point:
        raise _cut_off(count)
    table = numbers[: count * per_point].reshape(count, per_point)
    arrays, column = [], 0
    with np.errstate(invalid="ignore", over="ignore"):
        for field in fields:
            written = table[:, column]
            # PCL writes a packed colour as a whole number even where its header says float.
            whole = field.name in ("rgb", "rgba") and (written == written.round()).all()
            kind = field.dtype
            arrays.append(written.astype(np.int64).astype("<u4") if whole else written.astype(kind))
            column += field.count
    return arrays


def _binary(data: bytes, start: int, fields: list[_Field], count: int) -> list[np.ndarray]:
    step = sum(field.size for field in fields)
    # Early PCL padded the header with zeros to a page. Later PCL pads the file's end instead.
    if len(data) == _PAGE + count * step and start < _PAGE and not data[start:_PAGE].strip(b"\0"):
        start = _PAGE if data[-(_PAGE - start) :].strip(b"\0") else start
    if len(data) - start < count * step:
        raise _cut_off(count)
    arrays = []
    for field in fields:
        arrays.append(np.ndarray(count, field.dtype, data, start, (step,)))
        start += field.size
    return arrays


def _compressed(data: bytes, start: int, fields: list[_Field], count: int) -> list[np.ndarray]:
    if len(data) < start + 8:
        raise _cut_off(count)
    packed, size = struct.unpack_from("<II", data, start)
    if len(data) < start + 8 + packed:
        raise _cut_off(count)
    if size != count * sum(f.size for f in fields) or size > packed * _BEST_COMPRESSION:
        raise InputError("the file is damaged: its compressed size does not fit its header")
    try:
        plain = lzf.decompress(data[start + 8 : start + 8 + packed], size)
    except ValueError:
        plain = None
    if plain is None or len(plain) != size:
        raise InputError("the file is damaged: its points do not decompress")
    arrays, start = [], 0
    for field in fields:
        arrays.append(np.ndarray(count, field.dtype, plain, start, (field.size,)))
        start += field.size * count
    return arrays
