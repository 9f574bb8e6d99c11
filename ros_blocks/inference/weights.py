"""Where the networks run, and how their weights are stored."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.torch
import torch

from ros_blocks.io.files import write_whole
from ros_blocks.world import values
from ros_blocks.world.errors import InputError

SHIPPED = Path(__file__).parents[1] / "weights"
WEIGHTS_FORMAT = 1
Network = TypeVar("Network", bound=torch.nn.Module)


def choose_device(name: str) -> torch.device:
    """`name` is auto, cpu or cuda."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        cause = "finds no GPU" if torch.version.cuda else "is a build without CUDA"
        raise InputError(
            f"device is cuda, but torch {torch.__version__} {cause}; use device cpu or auto"
        )
    return torch.device("cuda")


def weights_file(name: str, folder: str) -> Path:
    """A model's file in the user's folder; the shipped one if they did not train this one."""
    if not folder:
        return SHIPPED / f"{name}.safetensors"
    own = Path(folder).expanduser()
    if not any((own / shipped.name).is_file() for shipped in SHIPPED.glob("*.safetensors")):
        raise InputError(f"models: {folder} holds no model written by `ros-blocks train`")
    path = own / f"{name}.safetensors"
    return path if path.exists() else SHIPPED / path.name


def save_weights(path: Path, network: torch.nn.Module, arguments: Mapping[str, Any]) -> None:
    """Stores a network with the `arguments` that build it. Half precision halves the file."""
    tensors = {
        name: (value.half() if value.dim() > 1 else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    header = json.dumps({"format": WEIGHTS_FORMAT, "arguments": arguments})
    write_whole(path, safetensors.torch.save(tensors, {"ros_blocks": header}))


def load_weights(
    path: Path, build: Callable[..., Network], device: torch.device, base: str = ""
) -> Network:
    """`base` is where to find the pretrained encoder, if not under the name that is stored."""
    arguments = arguments_in(path) | ({"base": base} if base else {})
    with _reading(path):
        network = build(**arguments)
        network.load_state_dict(safetensors.torch.load_file(path))
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise InputError(f"{path} is damaged: some of its weights are not finite")
    return network.to(device).eval()


def arguments_in(path: Path) -> dict[str, Any]:
    with _reading(path), safetensors.safe_open(path, "pt") as file:
        header = values.record(json.loads(file.metadata()["ros_blocks"]), f"{path}'s header")
        values.check_format(header, WEIGHTS_FORMAT, str(path))
        return dict(header["arguments"])


@contextmanager
def _reading(path: Path) -> Iterator[None]:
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
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} is damaged, or is not this kind of model ({cause})") from error
