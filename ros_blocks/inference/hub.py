"""Pretrained models that we do not ship: from a folder, the cache, or else the Hugging Face hub."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from ros_blocks.world.errors import InputError

Loaded = TypeVar("Loaded")
_FORBIDDEN = ContextVar("downloads are forbidden", default=False)


@contextmanager
def downloads_forbidden(forbidden: bool) -> Iterator[None]:
    """So that a check shows what a robot with no network would have."""
    token = _FORBIDDEN.set(forbidden)
    try:
        yield
    finally:
        _FORBIDDEN.reset(token)


def pretrained(name: str, setting: str, load: Callable[[Any, str, bool], Loaded]) -> Loaded:
    """`load` takes the transformers module, a source, and whether to keep off the network."""
    # Imported late: it takes seconds, and perception needs none of it.
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = Path(name).expanduser()
    # The cache comes first, so that a robot that has the model never touches the network.
    for offline in (True,) if folder.is_dir() or _FORBIDDEN.get() else (True, False):
        try:
            return load(transformers, str(folder) if folder.is_dir() else name, offline)
        except InputError:
            raise
        # The hub's client and the file formats raise errors of many unrelated kinds.
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:160]
    if folder.is_dir():
        raise InputError(f"{setting}: {name} holds no usable transformers model ({cause})")
    cache = os.environ.get("HF_HOME", "~/.cache/huggingface")
    raise InputError(
        f"{name} is no folder, is not in the cache ({cache}) and was not downloaded. With a "
        f"network, run `ros-blocks doctor --download`. Or elsewhere run `hf download {name} "
        "--include '*.json' "
        "--include '*.txt' --include '*.safetensors' --local-dir FOLDER`, copy FOLDER here, and "
        f"set {setting} to it. ({cause})"
    )
