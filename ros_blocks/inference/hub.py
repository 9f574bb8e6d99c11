"""Pretrained models that we do not ship: from a folder, the cache, or else the Hugging Face hub."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from ros_blocks.world.errors import InputError, first_line

DEFAULT_BASE, DEFAULT_VISION_BASE = "sentence-transformers/all-MiniLM-L6-v2", "microsoft/resnet-18"
REVISIONS = {
    DEFAULT_BASE: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    DEFAULT_VISION_BASE: "65a5785d9156231087c481e0c7dd33a5ff6f7e3e",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
}
"""The commits that we have tested. Any other model takes one as NAME@REVISION."""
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


def pretrained(
    name: str, setting: str, load: Callable[[Any, str, dict[str, Any]], Loaded]
) -> Loaded:
    """`load` takes the transformers module, a source, and options for `from_pretrained`."""
    # Imported late: it takes seconds, and perception needs none of it.
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = Path(name).expanduser()
    source, _, revision = (str(folder), "", "") if folder.is_dir() else name.partition("@")
    revision = revision or REVISIONS.get(source, "main")
    # The cache comes first, so that a robot that has the model never touches the network.
    for offline in (True,) if folder.is_dir() or _FORBIDDEN.get() else (True, False):
        try:
            return load(transformers, source, {"local_files_only": offline, "revision": revision})
        except InputError:
            raise
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"transformers fails beside the libraries that are installed "
                f"({first_line(error.__cause__ or error)}); install requirements.txt again"
            ) from error
        # The hub's client and the file formats raise errors of many unrelated kinds.
        except Exception as error:
            cause = first_line(error)
    if folder.is_dir():
        raise InputError(f"{setting}: {name} holds no usable transformers model ({cause})")
    cache = os.environ.get("HF_HOME", "~/.cache/huggingface")
    raise InputError(
        f"{name} is no folder, is not in the cache ({cache}) and was not downloaded. With a "
        f"network, run `ros-blocks doctor --download`. Or elsewhere run `hf download {source} "
        f"--revision {revision} --include '*.json' "
        "--include '*.txt' --include '*.safetensors' --local-dir FOLDER`, copy FOLDER here, and "
        f"set {setting} to it. ({cause})"
    )
