"""Finds the files of weights, and reads what builds their networks."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors

from ros_blocks.world import values
from ros_blocks.world.errors import InputError, first_line

SHIPPED = Path(__file__).parents[1] / "weights"
WEIGHTS_FORMAT = 1


@dataclass(frozen=True)
class Source:
    """All that it takes to build a network."""

    definition: str
    weights: Path | None
    arguments: Mapping[str, Any]


def weights_file(name: str, folder: str) -> Path:
    """A model's file in the user's folder; the shipped one if they did not train this one."""
    if not folder:
        return SHIPPED / f"{name}.safetensors"
    own = Path(folder).expanduser()
    if not any((own / shipped.name).is_file() for shipped in SHIPPED.glob("*.safetensors")):
        raise InputError(f"models: {folder} holds no model written by `ros-blocks train`")
    path = own / f"{name}.safetensors"
    return path if path.exists() else SHIPPED / path.name


def arguments_in(path: Path) -> dict[str, Any]:
    with reading(path), safetensors.safe_open(path, "np") as file:
        header = values.record(json.loads(file.metadata()["ros_blocks"]), f"{path}'s header")
        values.check_format(header, WEIGHTS_FORMAT, str(path))
        return dict(header["arguments"])


def is_same_base(signature: float | None, other: float | None) -> bool:
    """Weights that hold the whole of their base have no signature, and fit any of its shape."""
    return signature is None or other is None or abs(signature - other) <= 2e-6


def share_a_base(name: str, other: str, folder: str) -> bool:
    """Whether two models were trained on the same pretrained encoder, wherever it was kept."""
    ours, theirs = (arguments_in(weights_file(one, folder)) for one in (name, other))
    return is_same_base(ours.get("signature"), theirs.get("signature"))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        OSError,
        safetensors.SafetensorError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        cause = first_line(error)
        raise InputError(f"{path} is damaged, or is not this kind of model ({cause})") from error
